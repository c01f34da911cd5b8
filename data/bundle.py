"""Rewrite manifest.json from the shards beside it, and cut the package's demo from them."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from latentjets.io import shards
from latentjets.io.datasets import DEMO
from latentjets.simulate.run import SPECTRUM_EDGES

DATA = Path(__file__).parent
DEMOS = {
    "jets": {"qcd/test-51": 5_000, "top/test-51": 2_000},
    "events": {"wprime-qcd/test-51": 20_000, "wprime/test-51": 200},
    "dijets": {"olympics-qcd/test-02": 2 * 30_000, "olympics/test-51": 2 * 100},
}


def entry(path: Path) -> dict[str, Any]:
    """A shard's provenance, size and checksum."""
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    return {**shards.provenance(path), "bytes": path.stat().st_size, "sha256": checksum}


def write_manifest() -> None:
    """One line a shard."""
    files = sorted(DATA.glob("*/*.parquet"))
    lines = [f'  "{f.relative_to(DATA).as_posix()}": {json.dumps(entry(f))}' for f in files]
    (DATA / "manifest.json").write_text(
        '{\n "about": "Our own simulation, with Pythia 8 and Delphes. See README.md.",\n'
        f' "mass_spectrum_lower_edges": {json.dumps(SPECTRUM_EDGES.tolist())},\n'
        ' "shards": {\n' + ",\n".join(lines) + "\n }\n}\n"
    )


def write_demo(name: str, parts: dict[str, int]) -> None:
    """The first rows of some shards, shuffled."""
    table = pa.concat_tables(pq.read_table(DATA / f"{p}.parquet")[:n] for p, n in parts.items())
    jets = 2 if "event_number" in table.column_names else 1
    order = np.random.default_rng(0).permutation(len(table) // jets)
    shuffled = table.take((jets * order[:, None] + np.arange(jets)).ravel())
    if jets == 2:
        numbers = np.arange(len(table)) // 2
        shuffled = shuffled.drop_columns("event_number").append_column("event_number", [numbers])
    shards.write(
        shuffled,
        {"rows_of": parts, "jets": shards.provenance(DATA / f"{min(parts)}.parquet").get("jets")},
        DEMO / f"{name}.parquet",
    )


if __name__ == "__main__":
    write_manifest()
    for name, parts in DEMOS.items():
        if not (DEMO / f"{name}.parquet").exists():
            write_demo(name, parts)
