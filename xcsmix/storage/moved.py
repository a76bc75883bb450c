"""The modules that released pickles name, and where their classes now are."""

import importlib
import sys

MOVED = {
    "xcsmix._columns": "xcsmix.storage.pickles",
    "xcsmix._targets": "xcsmix.storage.pickles",
    "xcsmix._spaces": "xcsmix.storage.pickles",
    "xcsmix._rule_reader": "xcsmix.storage.pickles",
    "xcsmix.core.transitions": "xcsmix.storage.pickles",
    "xcsmix._rules": "xcsmix.rules.sequence",
    "xcsmix._explanation": "xcsmix.rules.explanation",
}


def forward_old_paths() -> None:
    for old, new in MOVED.items():
        sys.modules[old] = importlib.import_module(new)
