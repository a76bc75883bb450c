"""Streaming XCS and XCSF learning classifier systems with swappable mixing models."""

from xcsmix._persistence import load
from xcsmix.classifier import XCSClassifier
from xcsmix.mixing._custom import mixer
from xcsmix.regressor import XCSFRegressor

__all__ = ["XCSClassifier", "XCSFRegressor", "load", "mixer"]
