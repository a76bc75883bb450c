"""Compile everything now, as for an image or a cluster, so that no later run has to."""

import argparse
import os
import subprocess
import sys

from xcsmix.core.compiler import jit
from xcsmix.core.compiler.processors import PORTABLE_PROCESSOR
from xcsmix.core.compiler.release import IS_TESTED, TESTED
from xcsmix.engine.entry_points import compile_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--portable", action="store_true", help="for other processors than this machine's too"
    )


def run(args: argparse.Namespace) -> int:
    if not jit.ENABLED:
        raise ValueError("nothing compiles while NUMBA_DISABLE_JIT is set or numba is unsupported")
    if args.portable and not IS_TESTED:
        raise ValueError(f"--portable needs numba {TESTED}, the tested release")
    if args.portable:
        # numba has settled on this machine's processor by now, so it takes another process.
        target = {"NUMBA_CPU_NAME": PORTABLE_PROCESSOR, "NUMBA_CPU_FEATURES": ""}
        return subprocess.call([sys.executable, "-m", "xcsmix", "compile"], env=os.environ | target)
    folders = compile_all()
    if None in folders:
        raise ValueError("the code could not be saved; set NUMBA_CACHE_DIR to a folder with room")
    processor = os.environ.get("NUMBA_CPU_NAME") or "this kind of processor (see --portable)"
    print(f"The compiled code for {processor} is in {' and '.join(sorted(map(str, folders)))}")
    return 0
