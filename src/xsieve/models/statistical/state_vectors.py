"""A Numba type that holds a number for every spin and parity, in registers.

Numba's own loops would store a running sum after each term.
"""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from xsieve.models.statistical.particles import SPINS, STATES
from xsieve.models.vectors import (
    FUSING,
    INDEX,
    NUMBER,
    VECTOR,
    WIDTH,
    Vectors,
    joined,
    parts_of,
    primitive,
    repeated,
)

_STATES = Vectors(STATES // WIDTH)


def _parts_of(builder: Any, value: Any) -> list[Any]:
    return [repeated(builder, value)] * _STATES.count if value.type == NUMBER else parts_of(builder, value)


def _data(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the array that is the first argument."""
    return cgutils.create_struct_proxy(signature.args[0])(context, builder, value=values[0]).data


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    data = _data(context, builder, signature, values)
    start = builder.gep(data, [builder.mul(values[1], values[1].type(STATES))])
    parts = (builder.gep(start, [INDEX(state)]) for state in range(0, STATES, WIDTH))
    return [builder.bitcast(part, VECTOR.as_pointer()) for part in parts]


def _is_contiguous(array: Any) -> bool:
    return bool(array.dtype == types.float64 and array.layout == "C")


@primitive
def load(typing_context: Any, array: Any, block: Any) -> Any:
    """One run of states of an array, counted as if all other axes were one."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, signature, values)
        return joined(builder, [builder.load(address, align=8) for address in addresses])

    return (_STATES(array, types.intp), lower) if _is_contiguous(array) else None


@primitive
def store(typing_context: Any, array: Any, block: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, signature, values)
        for part, address in zip(_parts_of(builder, values[2]), addresses, strict=True):
            builder.store(part, address, align=8)

    return (types.void(array, types.intp, vector), lower) if _is_contiguous(array) else None


@primitive
def plus(typing_context: Any, start: Any, factor: Any, other: Any) -> Any:
    """start + factor * other. Each is a vector or a float."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = zip(*(_parts_of(builder, value) for value in values), strict=True)
        return joined(
            builder, [builder.fadd(a, builder.fmul(b, c, flags=FUSING), flags=FUSING) for a, b, c in parts]
        )

    return _STATES(start, factor, other), lower


@primitive
def dot(typing_context: Any, one: Any, other: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, kind = f"llvm.vector.reduce.fadd.v{WIDTH}f64", ir.FunctionType(NUMBER, [NUMBER, VECTOR])
        function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
        products = map(partial(builder.fmul, flags=FUSING), *(_parts_of(builder, value) for value in values))
        total = reduce(partial(builder.fadd, flags=FUSING), products)
        return builder.call(function, [NUMBER(0), total], fastmath=FUSING)

    return types.float64(_STATES, _STATES), lower


@primitive
def window(typing_context: Any, tails: Any, block: Any, odd: Any, below: Any, mirror: Any, above: Any) -> Any:
    """For each state with spin s, `tails[max(s - below, mirror - s)] - tails[s + above]`.

    With `odd` it reads the other parity. The array needs a run to spare before and after the block.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = _data(context, builder, signature, values)
        block, odd, below, mirror, above = values[1:]
        number, reverse = block.type, ir.VectorType(INDEX, WIDTH)(list(range(WIDTH))[::-1])

        def run(origin: Any, offset: int) -> Any:
            address = builder.bitcast(builder.gep(origin, [number(offset)]), VECTOR.as_pointer())
            return builder.load(address, align=8)

        parts, shifts = [], (builder.neg(below), mirror, above)
        turn, end = (
            repeated(builder, builder.sitofp(n, NUMBER)) for n in (below, builder.sub(number(SPINS), above))
        )
        for parity in range(2):
            half = builder.add(builder.mul(block, number(2)), builder.xor(odd, number(parity)))
            origin = builder.gep(data, [builder.mul(half, number(SPINS))])
            rising, falling, beyond = (builder.gep(origin, [shift]) for shift in shifts)
            for spin in range(0, SPINS, WIDTH):
                spins, mirrored = (
                    VECTOR(list(map(float, range(spin, spin + WIDTH)))),
                    run(falling, 1 - WIDTH - spin),
                )
                mirrored = builder.shuffle_vector(mirrored, mirrored, reverse)
                first = builder.select(builder.fcmp_ordered("<", spins, turn), mirrored, run(rising, spin))
                last = builder.select(builder.fcmp_ordered("<", spins, end), run(beyond, spin), VECTOR(None))
                parts.append(builder.fsub(first, last))
        return joined(builder, parts)

    return (_STATES(tails, *[types.intp] * 5), lower) if _is_contiguous(tails) else None
