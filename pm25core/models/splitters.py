"""Deterministic folds for held-out scores."""

import numpy as np
import pandas as pd

FOLDS = 10


def station_folds(station_ids: pd.Series) -> np.ndarray:
    """Stations sorted by id; the fold is the position modulo ten."""
    return pd.factorize(station_ids.astype(str), sort=True)[0] % FOLDS
