"""Explicit vectors for Numba kernels.

Numba vectorizes long plain loops. Ours are short, some 40 phones or features, and a matrix product
must keep a tile of sums in registers across one. A `Lanes` value holds `WIDTH` numbers, and takes
+, -, * and /. A plain number in its place fills every lane. No index is checked.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

PART, PARTS = 16, 3  # LLVM keeps only powers of two in vector registers
WIDTH = PART * PARTS

_NUMBERS = {
    types.int32: ir.IntType(32),
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
}  # from narrow to wide
_INTEGERS, _FLOATS, _ = (ir.VectorType(number, PART) for number in _NUMBERS.values())
_FUSE = ["contract"]


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    @property
    def part(self) -> Any:
        return ir.VectorType(_NUMBERS[self.dtype], PART)


register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(kind.part, PARTS))
)


def _widest(*kinds: Any) -> Any:
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    return max(lanes, key=lambda kind: list(_NUMBERS).index(kind.dtype), default=None)


def _parts(context: Any, builder: Any, value: Any, kind: Any, wanted: Lanes) -> list[Any]:
    """The vectors of some lanes, or of one number, converted."""
    if not isinstance(kind, Lanes):
        return [_splat(builder, context.cast(builder, value, kind, wanted.dtype))] * PARTS
    parts = [builder.extract_value(value, i) for i in range(PARTS)]
    if types.int32 in (kind.dtype, wanted.dtype):
        convert = builder.sitofp if kind.dtype == types.int32 else builder.fptosi
    else:
        convert = builder.fpext if wanted.dtype == types.float64 else builder.fptrunc
    return parts if kind == wanted else [convert(part, wanted.part) for part in parts]


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(number.type, PART)(None), number, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """One of LLVM's portable intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments)


def _suffix(vector: Any) -> str:
    return f"v{PART}{vector.element.intrinsic_name}"


def _intrinsic(result: Callable[..., Any]) -> Callable[[Any], Any]:
    """Make `emit(context, builder, kinds, values)` callable from kernels."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            return emit(context, builder, signature.args[0].types, values)

        def typer(_: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typer)

    return define


def _by_parts(emit: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    operands = [
        _parts(context, builder, value, kind, _widest(*kinds))
        for value, kind in zip(values, kinds, strict=True)
    ]
    return cgutils.pack_array(builder, [emit(builder, *own) for own in zip(*operands, strict=True)])


def _elementwise(emit: Callable[..., Any], result: Callable[..., Any] = _widest) -> Any:
    """`emit(builder, *vectors)` writes LLVM instructions. Operands take the widest lanes' type."""
    return _intrinsic(result)(functools.partial(_by_parts, emit))


def _define_operator(function: Any, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=_FUSE)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _by_parts(emit, context, builder, signature.args, values)

    type_callable(function)(lambda _: lambda a, b: _widest(a, b))
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


# Memory. The lanes run along an array's last axis, from the place that the indices give.


def _places(context: Any, builder: Any, kinds: Any, values: Any) -> list[tuple[Any, Any]]:
    """From an array and its indices: each vector's address, and which lanes are within the row."""
    kind, array = kinds[0], context.make_array(kinds[0])(context, builder, values[0])
    if kind.layout != "C" or kind.ndim != len(kinds) - 1:
        raise TypeError("Lanes need a contiguous array, and an index for each of its axes")
    indices = [
        context.cast(builder, value, own, types.intp)
        for value, own in zip(values[1:], kinds[1:], strict=True)
    ]
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    room = builder.sub(builder.extract_value(array.shape, kind.ndim - 1), indices[-1])
    room = _splat(builder, builder.trunc(room, ir.IntType(32)))
    pointer = Lanes(kind.dtype).part.as_pointer()
    return [
        (
            builder.bitcast(builder.gep(first, [ir.IntType(32)(low)]), pointer),
            builder.icmp_signed("<", _INTEGERS(list(range(low, low + PART))), room),
        )
        for low in range(0, WIDTH, PART)
    ]


@_intrinsic(lambda array, *_: Lanes(array.dtype))
def load(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """load(array, *indices)"""
    places = _places(context, builder, kinds, values)
    return cgutils.pack_array(builder, [builder.load(address, align=4) for address, _ in places])


@_intrinsic(lambda _, array, *indices: Lanes(array.dtype))
def load_or(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """load_or(filler, array, *indices), where the lanes may run past the end of the row."""
    filler = _parts(context, builder, values[0], kinds[0], Lanes(kinds[1].dtype))[0]
    name, alignment = f"masked.load.{_suffix(filler.type)}.p0", ir.IntType(32)(4)
    parts = [
        _call(builder, name, filler.type, address, alignment, inside, filler)
        for address, inside in _places(context, builder, kinds[1:], values[1:])
    ]
    return cgutils.pack_array(builder, parts)


@_intrinsic(lambda *_: types.void)
def store(context: Any, builder: Any, kinds: Any, values: Any) -> None:
    """store(lanes, array, *indices), in the array's type."""
    parts = _parts(context, builder, values[0], kinds[0], Lanes(kinds[1].dtype))
    places = _places(context, builder, kinds[1:], values[1:])
    for part, (address, _) in zip(parts, places, strict=True):
        builder.store(part, address, align=4)


@_intrinsic(lambda *_: types.void)
def store_within(context: Any, builder: Any, kinds: Any, values: Any) -> None:
    """As `store`, but not past the end of the row."""
    parts = _parts(context, builder, values[0], kinds[0], Lanes(kinds[1].dtype))
    places = _places(context, builder, kinds[1:], values[1:])
    for part, (address, inside) in zip(parts, places, strict=True):
        name = f"masked.store.{_suffix(part.type)}.p0"
        _call(builder, name, ir.VoidType(), part, address, ir.IntType(32)(4), inside)


@_intrinsic(lambda _, array: Lanes(array.dtype))
def fill(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """fill(number, array): that number in every lane, in the array's type."""
    parts = _parts(context, builder, values[0], kinds[0], Lanes(kinds[1].dtype))
    return cgutils.pack_array(builder, parts)


# Arithmetic


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _polynomial(builder: Any, x: Any, *coefficients: float) -> Any:
    value = _FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        value = builder.fadd(builder.fmul(value, x, flags=_FUSE), _FLOATS(coefficient), flags=_FUSE)
    return value


def _reduction(combine: Callable[..., Any]) -> Any:
    @_intrinsic(lambda lanes: lanes.dtype)
    def reduce(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        parts = _parts(context, builder, values[0], kinds[0], kinds[0])
        vector = functools.reduce(functools.partial(combine, builder), parts)
        for half in (8, 4, 2, 1):
            upper = _INTEGERS([half + i % half for i in range(PART)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, upper))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return reduce


maximum = _elementwise(_maximum)
total, highest = _reduction(lambda builder, a, b: builder.fadd(a, b)), _reduction(_maximum)


@_elementwise
def sqrt(builder: Any, x: Any) -> Any:
    return _call(builder, f"sqrt.{_suffix(x.type)}", x.type, x)


@_elementwise
def where_above(builder: Any, x: Any, floor: Any, value: Any) -> Any:
    """`value` where x > floor, and 0 elsewhere."""
    return builder.select(builder.fcmp_ordered(">", x, floor), value, x.type(None))


@_elementwise
def exp2(builder: Any, x: Any) -> Any:
    """2 ** x for float32 x <= 0, within 3 parts in a million, and never under 2 ** -100."""
    x = _maximum(builder, x, _FLOATS(-100.0))
    whole = _call(builder, f"floor.{_suffix(_FLOATS)}", _FLOATS, x)
    coefficients = 0.013534167, 0.052011464, 0.24144275, 0.69300383, 1.0000026
    power = builder.bitcast(_polynomial(builder, builder.fsub(x, whole), *coefficients), _INTEGERS)
    exponent = builder.shl(builder.fptosi(whole, _INTEGERS), _INTEGERS(23))
    return builder.bitcast(builder.add(power, exponent), _FLOATS)


@_elementwise
def log2(builder: Any, x: Any) -> Any:
    """Of positive float32 numbers, by the series of artanh on the mantissa."""
    bits = builder.bitcast(x, _INTEGERS)
    whole = builder.ashr(builder.sub(bits, _INTEGERS(0x3F3504F3)), _INTEGERS(23))  # from √½ on
    rest = builder.bitcast(builder.sub(bits, builder.shl(whole, _INTEGERS(23))), _FLOATS)
    z = builder.fdiv(builder.fsub(rest, _FLOATS(1.0)), builder.fadd(rest, _FLOATS(1.0)))
    series = _polynomial(builder, builder.fmul(z, z), *(2.88539008 / n for n in (7, 5, 3, 1)))
    return builder.fadd(builder.sitofp(whole, _FLOATS), builder.fmul(z, series))


def _pairs(builder: Any, first: Any, second: Any) -> Any:
    """Two float32 numbers, rounded to 16-bit integers, in each int32 lane."""
    low, high = (
        builder.fptosi(_call(builder, f"rint.{_suffix(_FLOATS)}", _FLOATS, x), _INTEGERS)
        for x in (first, second)
    )
    return builder.or_(builder.and_(low, _INTEGERS(0xFFFF)), builder.shl(high, _INTEGERS(16)))


pairs = _elementwise(_pairs, lambda *_: Lanes(types.int32))


@_elementwise
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c. Of `pairs` it adds both products, which x86 does in the time of one."""
    if a.type != _INTEGERS:
        return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * PART) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in (a, b)))
    even, odd = (
        builder.shuffle_vector(products, products, _INTEGERS(list(range(first, 2 * PART, 2))))
        for first in (0, 1)
    )
    return builder.add(builder.add(even, odd), c)
