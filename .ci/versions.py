"""Print the versions that CI tries: oldest-python, lowest-libraries or newest-python."""

import json
import re
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]


def oldest_python() -> str:
    return PROJECT["requires-python"].removeprefix(">=")


def lowest_libraries() -> str:
    """Return pip's constraints for every lower bound that the project declares."""
    wanted = chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    return "\n".join(name.replace(">=", "==") for name in wanted if ">=" in name)


def newest_python() -> str:
    """Return the newest that numba's latest release says it supports."""
    ask = "install --quiet --dry-run --ignore-installed --no-deps --report - numba"
    report = json.loads(subprocess.check_output([sys.executable, "-m", "pip", *ask.split()]))
    classifiers = "\n".join(report["install"][0]["metadata"]["classifier"])
    return f"3.{max(map(int, re.findall(r'Python :: 3[.]([0-9]+)', classifiers)))}"


if __name__ == "__main__":
    questions = {
        "oldest-python": oldest_python,
        "lowest-libraries": lowest_libraries,
        "newest-python": newest_python,
    }
    print(questions[sys.argv[1]]())
