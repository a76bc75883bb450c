"""How long is it from the import to the first prediction, with and without the compile cache?

python -m benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import tempfile

FIRST_PREDICTION = """
import time
start = time.perf_counter()
import xcsmix
model = xcsmix.XCSFRegressor()
model.learn_one([0.0], 1.0)
model.predict_one([0.0])
print(time.perf_counter() - start)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", FIRST_PREDICTION], {"NUMBA_CACHE_DIR": cache}
        cold, *warm = (
            float(subprocess.check_output(command, env=os.environ | environment)) for _ in range(6)
        )
    print(f"Cold: {cold:.1f} s. Warm, median of five: {statistics.median(warm):.2f} s.")


if __name__ == "__main__":
    main()
