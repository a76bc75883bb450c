"""How long is it from the import to the first prediction, with and without the compile cache?

    python -m benchmarks.startup [--wheel dist/xcsmix-*.whl] [--release CHECKOUT]

Seconds are the processor's.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import xcsmix
from benchmarks.report import print_table

FIRST_PREDICTION = """
import time
import xcsmix
model = xcsmix.XCSFRegressor()
model.learn_one([0.0], 1.0)
model.predict_one([0.0])
print(time.process_time())
"""
PACKAGE = Path(xcsmix.__file__).parent


def run(arguments: list[str], cache: Path, home: Path = PACKAGE.parent) -> str:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(home)}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=home, env=environment, text=True)


def start(cache: Path, home: Path = PACKAGE.parent, times: int = 5) -> str:
    seconds = (float(run(["-c", FIRST_PREDICTION], cache, home)) for _ in range(times))
    return f"{statistics.median(seconds):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheel", type=Path, help="from scripts/wheel")
    parser.add_argument("--release", type=Path, help="another checkout, to start beside this one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        own, other, unused, site = (Path(name, part) for part in ("own", "other", "unused", "site"))
        rows = [["Empty", start(own, times=1)], ["Warm", start(own)]]
        if options.release:
            rows.append(
                ["Empty, for the other checkout", start(other, options.release.resolve(), 1)]
            )
        if options.wheel:
            install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", str(site)]
            run([*install, str(options.wheel.resolve())], unused)
            rows.append(["Empty, just after installing the wheel", start(unused, site, times=1)])
    print_table(["The cache", "Seconds"], rows)


if __name__ == "__main__":
    main()
