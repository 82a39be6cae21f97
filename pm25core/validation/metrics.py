"""How close estimates are to measurements."""

import numpy as np


def score(measured: np.ndarray, estimated: np.ndarray) -> dict[str, float]:
    """R² is 1 − SSE/SST, so it is below zero for estimates worse than the mean."""
    errors = estimated - measured
    spread = float(((measured - measured.mean()) ** 2).sum())
    return {
        "n": len(errors),
        "r2": 1 - float(errors @ errors) / spread if spread > 0 else np.nan,
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mad": float(np.abs(errors).mean()),
        "bias": float(errors.mean()),
    }
