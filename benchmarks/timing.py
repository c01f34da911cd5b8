"""Clocks, for a call and for a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

COMMAND = (sys.executable, "-m", "latentjets")
# A child starts out as large as its parent, so a small process in between takes the measurement.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(
    work: Callable[..., Any], *arguments: Any, repeats: int = 3, **options: Any
) -> tuple[float, Any]:
    """The shortest time of some calls, in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def process(*words: Any, **variables: str) -> tuple[float, float]:
    """A process's time in seconds and its peak memory in GB."""
    command = [sys.executable, "-c", _MEASURE, *map(str, words)]
    seconds, kilobytes = subprocess.check_output(command, env=os.environ | variables).split()
    return float(seconds), int(kilobytes) * 1024 / 1e9


def text(seconds: float) -> str:
    """A time with three digits and its unit."""
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}" if seconds < 1e3 else f"{seconds:.0f} s"
