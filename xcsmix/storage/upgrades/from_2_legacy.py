"""From format 2 to 3: models that came from format 1, and had learned nothing since.

Format 2 marked them, so that its kernels would answer as format 1 did. Here that becomes data.
"""

import numpy as np


def options(old: dict) -> dict:
    """Format 1 neither favoured wide rules beyond the inputs' range nor calibrated classes."""
    is_calibrated = old["one_hot"] and old["calibrates"]
    return {"overreach_power": 0.0, "without": ["calibration"] if is_calibrated else []}


def intervals(arrays: dict) -> dict:
    """It knew only its errors' sizes, which a spread of 0 says, and its intervals had no floor."""
    return {
        "window_spread": np.zeros_like(arrays["window_spread"]),
        "least_target": np.minimum(arrays["least_target"], -1.0),
    }
