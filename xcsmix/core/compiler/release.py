"""Whether this is a numba whose internals we have tested. Another may use them in another way."""

import numba

TESTED = "0.68"
IS_TESTED = numba.__version__.startswith(f"{TESTED}.")
