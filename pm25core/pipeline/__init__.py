"""From files to a publication: ingest, match, fit, map, score, publish."""
