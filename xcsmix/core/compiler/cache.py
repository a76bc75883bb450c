"""Keeps compiled entry points on disk. No fault here costs more than compiling again.

numba's own cache misses an edit to a callee, raises on a damaged file or a full disk, passes over
a folder that it cannot write to, and never removes a file. This one writes to the same folders.
A file is good for the same sources at any path, so a cache can be copied.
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

from xcsmix.core.compiler.processors import machines_served_by
from xcsmix.core.compiler.sources import CORE, DIGEST

SHIPPED = CORE / "compiled"  # which `scripts/wheel` fills
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class DiskCache(caching.NullCache):
    """One function's machine code: a file for each signature, processor and Python."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self.folder: Path | None = None  # where the code was last found or saved
        # A caller with callees outside the core puts their digest in the qualified name.
        versions = f"{numba.__version__} {function.__qualname__}"
        self._origin = versions.encode() + Path(inspect.getfile(function)).read_bytes()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for machine in machines_served_by(context.codegen().magic_tuple()):
            name = self._file_name(signature, machine)
            for folder in (*_folders_to_read(), SHIPPED):
                with suppress(OSError):
                    content = (folder / name).read_bytes()
                    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                    if checksum == self._checksum(payload):
                        self.folder = folder
                        return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        locator = next(filter(_is_writable, _locators()), None)
        if locator is None or result.library.has_dynamic_globals:  # It holds addresses.
            return
        _remove_other_versions(locator)
        payload = serialize.dumps(result._reduce())
        name = self._file_name(signature, result.codegen.magic_tuple())
        path = Path(locator.get_cache_path(), name)
        with suppress(OSError):
            path.unlink(missing_ok=True)  # It may be another user's.
            path.write_bytes(self._checksum(payload) + payload)
            self.folder = path.parent

    def _file_name(self, signature: Any, machine: tuple[str, ...]) -> str:
        code = self._function.__code__
        variant = self._function.__module__, code.co_qualname, signature, machine
        key = hashlib.sha256(repr(variant).encode()).hexdigest()[:16]
        return f"{DIGEST}-{code.co_name}-{key}.{sys.implementation.cache_tag}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        """It fails for a file that is damaged, half written or out of date."""
        return hashlib.sha256(self._origin + payload).digest()


def _folders_to_read() -> Iterator[Path]:
    for locator in _locators():
        own = Path(locator.get_cache_path())
        yield own
        if not isinstance(locator, caching.InTreeCacheLocator):
            # A copy of a folder, or what an installation at another path has written.
            yield own.parent
            with suppress(OSError):
                yield from own.parent.glob(f"{CORE.name}_*")
        if _is_writable(locator):  # So that an empty NUMBA_CACHE_DIR means a cold start.
            return


def _locators() -> Iterator[Any]:
    if numba.config.CACHE_DIR:  # type: ignore[attr-defined]
        yield _locate(caching.UserProvidedCacheLocator, CORE)
    yield _locate(caching.InTreeCacheLocator, CORE)
    yield _locate(caching.UserWideCacheLocator, CORE)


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
    with suppress(OSError):
        for path in Path(locator.get_cache_path()).glob("*.nbc"):
            if not path.name.startswith(DIGEST):
                with suppress(OSError):
                    path.unlink()
