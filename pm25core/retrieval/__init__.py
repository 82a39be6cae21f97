"""AOD at 500 m from MODIS radiances: the Simplified Aerosol Retrieval Algorithm (Bilal et al. 2013)."""
