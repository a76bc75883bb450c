"""Bringing what an earlier version saved to the present format. Files, pickles and rules share it.

A change to anything saved needs a new version, and a module here that leads from the last one. Its
steps are pure functions with their names and defaults written out. They import no present record
or preset, and never change once the version that they lead to is released.
"""

from typing import Any

from xcsmix.storage.upgrades import from_1, from_2

FORMAT_VERSION = 3
STEPS = {1: from_1, 2: from_2}


def check_version(version: Any) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"it is damaged: it has format version {version!r:.20}")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, which is newer than the version "
            f"{FORMAT_VERSION} that this xcsmix reads. Upgrade xcsmix"
        )


def upgrade(version: int, header: dict, arrays: dict) -> tuple[dict, dict]:
    """Upgrade a model, or the part of one that pickled rules hold."""
    check_version(version)
    for old in range(version, FORMAT_VERSION):
        header, arrays = STEPS[old].model(header, arrays)
    return header, arrays


def upgrade_rules(document: dict) -> dict:
    """Upgrade what `Rules.to_json` wrote."""
    check_version(document["version"])
    for old in range(document["version"], FORMAT_VERSION):
        document = STEPS[old].rules(document) | {"version": old + 1}
    return document
