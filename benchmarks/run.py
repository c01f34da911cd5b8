"""`python benchmarks/run.py [NAME ...]` runs benchmarks and rewrites benchmarks/results/."""

import os
import sys
from pathlib import Path

import against_peers
import alone
import pandas as pd

from latentjets.sweep import write_table

BENCHMARKS = {
    "kernel": against_peers.kernel,
    "fits": against_peers.fits,
    "script": against_peers.script,
    "scan": against_peers.scan,
    "aims": alone.aims,
    "size": alone.size,
    "growth": alone.growth,
}
if "LATENTJETS_PUBLIC_FILES" in os.environ:
    BENCHMARKS["collisions"] = alone.collisions

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        rows = pd.DataFrame(BENCHMARKS[name]())
        print(rows.to_string(index=False), flush=True)
        write_table(rows, Path(__file__).parent / "results" / f"{name}.csv")
