"""Streaming XCS and XCSF learning classifier systems with swappable mixing models."""

from xcsmix._merge import merge
from xcsmix._persistence import load
from xcsmix._sharding import learn_shards
from xcsmix.agent import XCSAgent
from xcsmix.classifier import XCSClassifier
from xcsmix.mixing._custom import mixer
from xcsmix.regressor import XCSFRegressor

__all__ = ["XCSAgent", "XCSClassifier", "XCSFRegressor", "learn_shards", "load", "merge", "mixer"]
