"""Each provider's quality flags on the product's one scale, where 3 is best and 0 is never used."""

import numpy as np


def nasa_grades(flags: np.ndarray) -> np.ndarray:
    """Dark Target, Deep Blue and the old VIIRS record count up: 3 is best."""
    return np.where(np.isin(flags, (1, 2, 3)), flags, 0).astype(np.int8)


def noaa_grades(flags: np.ndarray) -> np.ndarray:
    """`QCAll` counts down: 0 is best, and 3 is no retrieval."""
    return nasa_grades(3 - flags)


def maiac_grades(words: np.ndarray) -> np.ndarray:
    """Bits 8 to 11 of `AOD_QA`. Cloudy neighbours make a value medium; a climatology is no retrieval."""
    codes = np.nan_to_num(words).astype(np.int64) >> 8 & 15
    return np.select([codes == 0, np.isin(codes, (3, 4)), np.isin(codes, (5, 7))], [3, 2, 0], 1).astype(np.int8)


def vegetation_grades(reliability: np.ndarray) -> np.ndarray:
    """0 is good, 1 marginal, 2 snow and 3 cloud."""
    return np.select([reliability == 0, reliability == 1, reliability == 2], [3, 2, 1], 0).astype(np.int8)
