"""Streaming XCS and XCSF learning classifier systems with swappable mixing models."""

from xcsmix.agent import XCSAgent
from xcsmix.classifier import XCSClassifier
from xcsmix.learners.loading import load
from xcsmix.learners.merge import merge
from xcsmix.learners.sharding import learn_shards
from xcsmix.mixing._custom import mixer
from xcsmix.regressor import XCSFRegressor
from xcsmix.storage import moved as _moved

__all__ = ["XCSAgent", "XCSClassifier", "XCSFRegressor", "learn_shards", "load", "merge", "mixer"]

_moved.forward_old_paths()
