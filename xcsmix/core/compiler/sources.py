"""A digest of all that compiled code is made from, so that no cache outlives an edit."""

import hashlib
from pathlib import Path

CORE = Path(__file__).parent.parent


def _digest_of_sources() -> str:
    if not CORE.is_dir():
        raise ImportError(
            "xcsmix compiles from its source files, so it cannot run from a zip: unpack it"
        )
    digest = hashlib.sha256()
    for path in [*sorted(CORE.rglob("*.py")), CORE.parent / "_limits.py"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


DIGEST = _digest_of_sources()
