"""The innermost loops of LDA's likelihood, eight numbers at a time.

LLVM's own vectoriser leaves loops this short to scalar code, which takes twice as long, so these
name their vectors. LLVM still splits them to suit any processor.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# An intrinsic's callers leave out its first argument, which a type checker cannot know.
intrinsic: Any = extending.intrinsic

LANES = 8
_INT = ir.IntType(64)
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)
    return builder.shuffle_vector(builder.insert_element(empty, value, _INT(0)), empty, first)


def _at(builder: Any, data: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), _FLOATS.as_pointer())


def _load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(_at(builder, data, start), align=8)


def _sum(builder: Any, lanes: Any) -> Any:
    """All lanes added, half to half."""
    for half in (4, 2, 1):
        swap = ir.VectorType(ir.IntType(32), LANES)([lane ^ half for lane in range(LANES)])
        lanes = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, swap))
    return builder.extract_element(lanes, _INT(0))


def _cells(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[Any]:
    """Loop over `table[rows[start:stop], column:column + LANES]`, named by the last five `args`."""
    table, rows = (context.make_array(signature.args[i])(context, builder, args[i]) for i in (2, 3))
    width = builder.extract_value(table.shape, 1)
    with cgutils.for_range_slice(builder, args[4], args[5], _INT(1)) as (i, _):
        row = builder.sext(builder.load(builder.gep(rows.data, [i])), _INT)
        yield _at(builder, table.data, builder.add(builder.mul(row, width), args[6]))


@intrinsic
def multiply_rows(
    typing: Any, out: Any, first: Any, table: Any, rows: Any, start: Any, stop: Any, column: Any
) -> Any:
    """Set LANES of `out` to those of `first` times some rows of `table`, and return their sum."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        own, given = (context.make_array(out)(context, builder, array).data for array in args[:2])
        lanes = cgutils.alloca_once_value(builder, _load(builder, given, args[6]))
        for cell in _cells(context, builder, signature, args):
            builder.store(builder.fmul(builder.load(lanes), builder.load(cell, align=8)), lanes)
        builder.store(builder.load(lanes), _at(builder, own, args[6]), align=8)
        return _sum(builder, builder.load(lanes))

    return types.float64(out, first, table, rows, *[types.int64] * 3), build


@intrinsic
def add_to_rows(
    typing: Any, vector: Any, factor: Any, table: Any, rows: Any, start: Any, stop: Any, column: Any
) -> Any:
    """Add LANES of `vector`, times a `factor`, to some rows of `table`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(vector)(context, builder, args[0]).data
        lanes = builder.fmul(_load(builder, data, args[6]), _splat(builder, args[1]))
        for cell in _cells(context, builder, signature, args):
            builder.store(builder.fadd(lanes, builder.load(cell, align=8)), cell, align=8)
        return context.get_dummy_value()

    return types.none(vector, types.float64, table, rows, *[types.int64] * 3), build
