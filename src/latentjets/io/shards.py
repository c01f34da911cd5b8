"""Our own Parquet files of simulated jets and events, at 16 bits a number."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError, MissingColumn
from latentjets.io.chunks import About, Batch, Chunk, Plan
from latentjets.io.planning import plan_for
from latentjets.options import Reading
from latentjets.physics.observables import OBSERVABLES, RATIOS
from latentjets.physics.particles import Events, Jets, four_momenta, kinematics, offsets_of
from latentjets.staging import staged

FORMAT_VERSION = 2
KEY = b"latentjets"
# Each list column holds a whole number of steps, as int16. Particles round to the nearest step.
# Splittings round down and read back half a step up: the default bins of the words are whole
# numbers of steps, so storing moves no word.
STEPS = {
    "ln_pt": 2.0**-11,
    "delta_eta": 2.0**-12,
    "delta_phi": 2.0**-13,
    "particle_mass": 2.0**-11,
    "lund_ln_kt": 2.0**-8,
    "lund_ln_inverse_angle": 2.0**-8,
    "mass_parent": 2.0**-2,
    "mass_drop": 0.05 * 2.0**-5,
}
# Observables round down to these steps, of the value itself or of its logarithm. They read back
# spread evenly over their step, so that no histogram shows the grid.
_LINEAR_STEPS = {"eta": 2.0**-7, "phi": 2.0**-6}
_LOG_STEPS = {"pt": 2.0**-9, "mass": 2.0**-8, "softdrop_mass": 2.0**-7} | dict.fromkeys(
    ("tau1", "tau2", "tau3", "tau4", "m_w", "m_min", "z_min", "pt_dispersion", "unflatten"), 2.0**-6
)
_SMALLEST_LOG = -15
_ROWS = 5_000


def _pack(name: str, values: Any, offsets: Ints) -> pa.ListArray:
    steps = pa.array(np.rint(values / STEPS.get(name, 1))).cast(pa.int16())
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), steps)


def encode_particles(groups: Jets | Events) -> pa.Table:
    """One row a jet or an event. A jet's constituents are massless, and placed from its axis."""
    particles = kinematics(groups.p4)
    axis = kinematics(groups.total())
    origin = {
        name: axis[name].astype(np.float32) * isinstance(groups, Jets) for name in ("eta", "phi")
    }
    eta, phi = (particles[k] - np.repeat(origin[k], groups.counts) for k in ("eta", "phi"))
    lists = {
        # Pythia now and then makes a photon far softer than 16 bits can reach.
        "ln_pt": np.log(particles["pt"]).clip(_SMALLEST_LOG),
        "delta_eta": eta,
        "delta_phi": (phi + np.pi) % (2 * np.pi) - np.pi,
    }
    if isinstance(groups, Events):
        lists["particle_mass"] = particles["mass"]
    packed = {name: _pack(name, values, groups.offsets) for name, values in lists.items()}
    return pa.table({**origin, **packed, **groups.columns})


def encode_splittings(table: pa.Table) -> pa.Table:
    """One row an event, from the table that `event_splittings` makes."""
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    for name, column in columns.items():
        if name in STEPS:
            values = column.values.to_numpy().astype(np.float64) - STEPS[name] / 2
            columns[name] = _pack(name, values, column.offsets.to_numpy())
        elif pa.types.is_floating(column.type):
            columns[name] = column.cast(pa.float16())
    return pa.table(columns)


def encode_observables(columns: dict[str, Any]) -> pa.Table:
    """One row a jet."""
    encoded = dict(columns)
    for name, values in columns.items():
        if name in _LOG_STEPS:
            values = np.log(np.maximum(values, np.exp(_SMALLEST_LOG))) / _LOG_STEPS[name]
        elif name in _LINEAR_STEPS:
            values = values / _LINEAR_STEPS[name]
        if values.dtype.kind == "f":
            encoded[name] = pa.array(np.floor(values), from_pandas=True).cast(pa.int16())
    return pa.table(encoded)


def write(table: pa.Table, about: dict[str, Any], path: Path) -> None:
    """Store an encoded table with its provenance."""
    metadata = {KEY: json.dumps({"format_version": FORMAT_VERSION, **about})}
    lists = [f"{name}.list.element" for name in table.column_names if name in STEPS]
    encoding = dict.fromkeys([*lists, *_LOG_STEPS, *_LINEAR_STEPS], "BYTE_STREAM_SPLIT")
    with staged(path.parent) as scratch:
        pq.write_table(
            table.replace_schema_metadata(metadata),
            scratch / path.name,
            compression="zstd",
            compression_level=15,
            use_dictionary=["lund_jet.list.element", "mass_jet.list.element"],
            column_encoding=encoding | {"event_number": "DELTA_BINARY_PACKED"},
        )


def provenance(path: Path) -> dict[str, Any]:
    """How a shard was made: process, seed, cards, versions and counts."""
    return dict(json.loads(pq.read_schema(path).metadata[KEY]))


def plan(schema: pa.Schema, reading: Reading) -> Plan:
    """How to read a shard, if it can honour the user's options."""
    about = json.loads(schema.metadata[KEY])
    if about["format_version"] > FORMAT_VERSION:
        raise InputError("a newer latentjets wrote it. Upgrade the package.")
    if reading.units or reading.layout:
        raise InputError("our simulated files state their units and layout; leave out the options.")
    of_jets = "mass" in schema.names or {"ln_pt", "particle_mass"} & set(schema.names) == {"ln_pt"}
    # Version 1 knew one kind of jet, and one kind of event.
    usual = ("antikt", 0.8) if of_jets else ("ca", 1.5)
    made = dict(zip(("jet_algorithm", "radius"), about.get("jets", usual), strict=True))
    made["grooming"] = "none"
    if "mass" in schema.names:
        table = plan_for(schema.names, reading)
        build = partial(_build_observables, table.build)
        return Plan(
            schema.names, table.rows, build, table.about._replace(made={**made, **table.about.made})
        )
    unknown = set(reading.keep) - {*schema.names, *OBSERVABLES, *RATIOS}
    unknown |= {name for name in reading.columns.values() if name.lower() not in ("", "none")}
    if unknown:
        raise MissingColumn(f"this simulated file has no column {min(unknown)!r} to choose.")
    names = [name for name in schema.names if name not in reading.columns]
    decode = decode_particles if "ln_pt" in names else decode_splittings
    return Plan(names, _ROWS, decode, About(None, made))


def _build_observables(build: Callable[[Batch], Chunk], batch: pa.RecordBatch) -> Chunk:
    columns = {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.column_names}
    # Where a value lies within its step follows from the row itself, and not from its place.
    seed = np.nan_to_num(columns["pt"] * 997.0 + columns["mass"] * 31.0 + columns["tau1"])
    for number, (name, step) in enumerate((_LOG_STEPS | _LINEAR_STEPS).items()):
        if name in columns:
            values = (columns[name] + seed * np.sqrt(number + 2.5) % 1) * step
            columns[name] = np.exp(values) if name in _LOG_STEPS else values
    return build(Batch(columns))


def _unpack(name: str, column: pa.ListArray) -> tuple[Floats, Ints]:
    values = column.flatten().to_numpy() * STEPS.get(name, 1.0)
    return values, offsets_of(column.value_lengths().to_numpy())


def decode_particles(batch: pa.RecordBatch) -> Jets | Events:
    """The inverse of `encode_particles`."""
    lists = {name: _unpack(name, batch[name]) for name in batch.column_names if name in STEPS}
    offsets = lists["ln_pt"][1]
    eta, phi = (
        lists[f"delta_{name}"][0] + np.repeat(batch[name].to_numpy(), np.diff(offsets))
        for name in ("eta", "phi")
    )
    kind, mass = (Events, lists["particle_mass"][0]) if "particle_mass" in lists else (Jets, 0.0)
    p4 = four_momenta(np.exp(lists["ln_pt"][0]), eta, phi, mass)
    others = set(batch.column_names) - {"eta", "phi", *lists}
    return kind(p4, offsets, {name: batch[name].to_numpy() for name in sorted(others)})


def decode_splittings(batch: pa.RecordBatch) -> pa.Table:
    """The inverse of `encode_splittings`."""
    columns = {"selected": pa.array(np.ones(len(batch), dtype=bool))}
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        if name in STEPS:
            values, offsets = _unpack(name, column)
            values = (values + STEPS[name] / 2).astype(np.float32)
            column = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)
        elif pa.types.is_floating(column.type):
            column = column.cast(pa.float64())
        columns[name] = column
    return pa.table(columns)
