"""Parquet files: other people's columns, or our own tables and shards."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from latentjets.io import provenance, shards
from latentjets.io.chunks import About, Batch, Chunk, Plan, Task, check_rows, from_arrow
from latentjets.io.planning import plan_for
from latentjets.io.sources import File
from latentjets.options import Reading


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The file's chunks. A row group can be of any size, so they are read as one stream."""
    with pq.ParquetFile(file.path, buffer_size=2**18, pre_buffer=False) as opened:
        schema, total = opened.schema_arrow, opened.metadata.num_rows
        check_rows(total)
        notes = provenance.notes_in(schema)
        if shards.KEY in (schema.metadata or {}):
            plan = shards.plan(schema, reading)
        elif {"selected", "mjj", "pt1"} <= set(schema.names) and notes:
            names = [name for name in schema.names if name not in ("file", "event")]
            about = About(notes["weight_column"], notes["reading"])
            plan = Plan(names, 20_000, pa.table, about)
        else:
            plan = plan_for(schema.names, reading)
            about = provenance.carried(plan.about, notes, reading)
            plan = plan._replace(build=partial(_build, plan.build), about=about)
        start = 0
        for batch in opened.iter_batches(plan.rows, columns=plan.names):
            yield Task(partial(plan.build, batch), start, (start + len(batch)) / total, plan.about)
            start += len(batch)


def _build(from_columns: Callable[[Batch], Chunk], batch: pa.RecordBatch) -> Chunk:
    def array(column: pa.Array) -> Any:
        if not pa.types.is_nested(getattr(column.type, "storage_type", column.type)):
            return from_arrow(column)
        import awkward as ak

        return ak.from_arrow(column)

    return from_columns(Batch({name: array(batch[name]) for name in batch.column_names}))
