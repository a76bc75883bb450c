"""Imports of optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this part of xcsmix needs {module}, which is not installed. "
            f'In a clone of xcsmix, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
