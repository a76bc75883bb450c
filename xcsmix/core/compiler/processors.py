"""Which processors can run which compiled code."""

import platform
from collections.abc import Iterator

# LLVM's name for what portable code is built for, and the features which that takes for granted.
PORTABLE_PROCESSOR, _PORTABLE_FEATURES = (
    ("x86-64-v3", {"+avx2", "+bmi", "+bmi2", "+f16c", "+fma", "+lzcnt", "+movbe", "+xsave"})
    if platform.machine().lower() in ("x86_64", "amd64")
    else ("generic", set())
)


def machines_served_by(host: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield each system, processor and features whose code runs here, the quickest first."""
    yield host
    system, _, features = host
    if _PORTABLE_FEATURES.issubset(features.split(",")):
        yield system, PORTABLE_PROCESSOR, ""
