"""Keeps compiled entry points on disk. No fault here costs more than compiling again.

numba's own cache misses an edit to a callee, raises on a damaged file or a full disk, passes over
a folder that it cannot write to, and never removes a file. This one uses the same folders.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

_CORE = Path(__file__).parent.parent
_PACKAGE = _CORE.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _digest_of_sources() -> str:
    digest = hashlib.sha256()
    for path in [*sorted(_CORE.rglob("*.py")), _PACKAGE / "_limits.py"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _digest_of_sources()


class DiskCache(caching.NullCache):
    """One function's machine code: a file for each signature, processor and Python."""

    def __init__(self, function: Any) -> None:
        self._function = function
        # A caller with callees outside the core puts their digest in the qualified name.
        versions = f"{numba.__version__} {function.__qualname__}"
        self._origin = versions.encode() + Path(inspect.getfile(function)).read_bytes()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        for locator in _locators():
            with suppress(OSError):
                content = Path(locator.get_cache_path(), name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == self._checksum(payload):
                    return CompileResult._rebuild(context, *pickle.loads(payload))
            if _is_writable(locator):  # So that an empty NUMBA_CACHE_DIR means a cold start.
                break
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        locator = next(filter(_is_writable, _locators()), None)
        if locator is None or result.library.has_dynamic_globals:  # It holds addresses.
            return
        _remove_other_versions(locator)
        payload = serialize.dumps(result._reduce())
        path = Path(locator.get_cache_path(), self._file_name(signature, result.codegen))
        with suppress(OSError):
            path.unlink(missing_ok=True)  # It may be another user's.
            path.write_bytes(self._checksum(payload) + payload)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        code = self._function.__code__
        variant = self._function.__module__, code.co_qualname, signature, codegen.magic_tuple()
        key = hashlib.sha256(repr(variant).encode()).hexdigest()[:16]
        return f"{_DIGEST}-{code.co_name}-{key}.{sys.implementation.cache_tag}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        """It fails for a file that is damaged, half written or out of date."""
        return hashlib.sha256(self._origin + payload).digest()


def _locators() -> Iterator[Any]:
    if numba.config.CACHE_DIR:  # type: ignore[attr-defined]
        yield _locate(caching.UserProvidedCacheLocator, _CORE)
    yield _locate(caching.InTreeCacheLocator, _CORE)
    yield _locate(caching.UserWideCacheLocator, _CORE)


def _locate(kind: type, sources: Path) -> Any:
    """Return numba's locator for a folder of sources. Its folder serves this installation alone."""
    return kind(_locate, str(sources / "__init__.py"))


def _is_writable(locator: Any) -> bool:
    try:
        locator.ensure_cache_path()
    except OSError:
        return False
    return True


def _remove_other_versions(locator: Any) -> None:
    # numba's own cache, which earlier releases used, has a folder for each folder of sources.
    with suppress(OSError):
        for package in _PACKAGE.rglob("__init__.py"):
            folder = Path(_locate(type(locator), package.parent).get_cache_path())
            for path in folder.glob("*.nb[ci]*"):
                if not path.name.startswith(_DIGEST):
                    with suppress(OSError):
                        path.unlink()
