"""Referees and gates that learn where each of several scikit-learn classifiers is an expert."""

from xcsmix._extras import require as _require

_require("sklearn", extra="sklearn")

from xcsmix.ensemble._ensemble import ExpertiseEnsemble  # noqa: E402

__all__ = ["ExpertiseEnsemble"]
