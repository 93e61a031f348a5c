"""How an array rule reads the arrays that it is given."""

from __future__ import annotations

import ast

from mypy_jaxshape.interpreter import Function, Run
from mypy_jaxshape.libraries.arrays.checks.derivatives import refuse_differentiated
from mypy_jaxshape.libraries.arrays.checks.leaks import refuse_leaked
from mypy_jaxshape.libraries.arrays.core.dtype_names import PYTHON_DTYPES
from mypy_jaxshape.libraries.arrays.core.exceptions import NO_ARRAY, WRONG_DTYPE, Raised
from mypy_jaxshape.libraries.arrays.core.known import MAX_KNOWN
from mypy_jaxshape.libraries.arrays.core.promotion import Typed, canonical, promote_pair, to_inexact
from mypy_jaxshape.libraries.python.records import is_named_tuple
from mypy_jaxshape.libraries.silent.deleted import refuse_deleted
from mypy_jaxshape.values import (
    BOOL,
    DTYPES,
    MISSING,
    Array,
    Bound,
    Code,
    Dict,
    DType,
    Failure,
    Grounds,
    Instance,
    Kind,
    List,
    OpenTuple,
    Scalar,
    Size,
    Unknown,
    Value,
    Variadic,
    array_view,
    category,
    differ,
    find_variadic,
    length,
    scalar_type,
    together,
    unless_none,
)
from mypy_jaxshape.values.lineage import Lineage

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__cuda_array_interface__", "__buffer__")


def scalar_array(value: Value, x64: bool | None) -> Array | None:
    """A Python number as the weak 0-d array that it acts as."""
    dtype = PYTHON_DTYPES.get(scalar_type(value))
    if dtype is None:
        return None
    array = Array((), canonical(dtype, x64), dtype is not BOOL, Kind.CONCRETE)
    array.known = None if type(value) in (Scalar, complex) else value
    if type(value) is Size and (symbol := value.symbol):
        array.rests_on = symbol.is_number_by
    return array


def traced_as(use: str, array: Array, repair: str, raises: str = "ConcretizationTypeError") -> Failure:
    """A traced array is used where Python needs its value."""
    message = f"{{0}} is traced, so it has no value yet, but it is used as {use}"
    failure = Failure(Code.TRACE, message, array, repair=repair, raises=raises)
    # A number that a call has made a tracer of is one mistake, wherever it is used.
    is_made = array.origin and not array.dims and isinstance(array.origin.node, ast.Call)
    failure.root = array.origin if is_made else None
    return failure


class Inputs:
    """One call of an array function. `numpy`: it is NumPy's version. `jax`: it is certainly JAX's."""

    __slots__ = ("inputs", "jax", "lineage", "name", "numpy", "rests_on", "run", "x64")

    def __init__(self, run: Run, name: str, numpy: bool = False, jax: bool = True) -> None:
        self.run = run
        self.name = name  # without its module
        self.numpy = numpy
        self.jax = jax and not numpy
        self.x64 = True if numpy else run.tracing.x64 if jax else None
        self.inputs: list[Array] = []
        self.lineage: Lineage | None = None  # of the result
        self.rests_on: Grounds = ()  # those of its arguments that are numbers

    @property
    def float(self) -> DType:
        return canonical(DTYPES["float64"], self.x64)

    @property
    def int(self) -> DType:
        return canonical(DTYPES["int64"], self.x64)

    def fail(
        self, message: str, *values: Value, code: Code = Code.SHAPE, repair: str = "", raises: str | Raised = ""
    ) -> Failure:
        """A failure whose message starts with the function's name."""
        return Failure(code, f"{self.name} {message}", *values, repair=repair, raises=self.exception(raises))

    def exception(self, raises: str | Raised) -> str:
        return raises if isinstance(raises, str) else raises.by(self.name, numpy=self.numpy, jax=self.jax)

    def reject(self, value: Value, needs: str, repair: str = "") -> Failure:
        """A failure for a dtype that the function does not take."""
        return self.fail(f"needs {needs}, but gets {{0}}", value, code=Code.DTYPE, repair=repair, raises=WRONG_DTYPE)

    def is_description(self, value: Value) -> bool:
        """Whether it has a shape and a dtype but no data, as a `ShapeDtypeStruct` has."""
        return (
            isinstance(value, Instance)
            and self.jax
            and all(name in value.cells or value.cls.lookup(name) is not MISSING for name in ("shape", "dtype"))
        )

    def array(self, value: Value) -> Array:
        """An argument that must be an array or a number. NumPy also takes nested lists."""
        if not isinstance(value, Array):
            return self._convert(value)
        if self.numpy and value.kind is Kind.TRACED:
            repair = "use jax.numpy, and convert NumPy arrays with jnp.asarray before indexing them"
            raise traced_as(f"data for NumPy's {self.name}", value, repair, "TracerArrayConversionError")
        if not self.run.tracing.depth and value.kind is Kind.TRACED:
            refuse_leaked(self.run, self.name, value)
        if self.run.path.has_donated and not self.name.endswith(("_like", "shape", "ndim", "size")):
            refuse_deleted(self.run, value, value)
        if self.numpy and value.derivative:
            refuse_differentiated(value, f"data for NumPy's {self.name}", "use jax.numpy in place of NumPy")
        self.inputs.append(value)
        return value

    def _convert(self, value: Value) -> Array:
        if (scalar := scalar_array(value, self.x64)) is not None:
            self.rests_on = together(self.rests_on, scalar.rests_on)
            return scalar
        if isinstance(value, Instance) and value.cls.lookup("__jax_array__") is not MISSING:
            return self.array(self.run.call_method(value, "__jax_array__"))
        if isinstance(value, (tuple, OpenTuple, List, range)):
            if not self.jax:
                return self.literal(value)
            repair = "make one with jnp.array or jnp.stack, or pass the item that you mean"
            if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Dict):
                repair = "unpack the pair first; has_aux= and Flax's mutable= make a call give (output, extras)"
            raise self.fail("needs an array, but gets {0}", value, code=Code.TREE, repair=repair, raises=NO_ARRAY)
        is_record = (
            isinstance(value, Instance)
            and not value.is_open
            and not value.cls.vague
            and (value.cls.all_fields() is not None or not value.cls.incomplete)
            and all(value.cells.get(name, value.cls.lookup(name)) is MISSING for name in _ARRAY_PROTOCOLS)
        )
        if self.jax and (value is None or is_record or isinstance(value, (Dict, Function, Bound, str))):
            raise self.fail("needs an array, but gets {0}", value, code=Code.TREE, raises=NO_ARRAY)
        self.run.path.note_blind_spot()
        view = array_view(value)
        # What is only thought to be a number may be an array where the program treats it as one.
        is_sure = view is not None and (view.dims or view is unless_none(value))
        return self.array(view if is_sure else Array(kind=Kind.ANY))

    def operand(self, value: Value) -> Array:
        """An argument of an elementwise function."""
        view = array_view(value) if isinstance(value, Unknown) else None
        if view is not None:
            self.run.path.note_blind_spot()
        return self.array(view or value)

    def literal(self, value: Value) -> Array:
        """What `jnp.array` makes of a value, which may be nested sequences."""
        if not isinstance(value, (tuple, OpenTuple, List, range)) and not is_named_tuple(value):
            return self.array(Unknown() if value is None or isinstance(value, str) else value)
        items = self.run.iterate(value)
        parts = [item.item if isinstance(item, Variadic) else item for item in items]
        # A list that was multiplied holds one object many times.
        read = {key: self.literal(part) for key, part in {id(part): part for part in parts}.items()}
        self.run.spend(len(read) + len(items) // 16)
        rows = [read[id(part)] for part in parts]
        if not rows:
            empty = Array((0,), self.float)
            empty.known = ()
            return empty
        best = next((row for row in rows if row.ranked), rows[0])
        for row in read.values():
            if row.ranked and (row.ndim != best.ndim or any(map(differ, row.shape, best.shape))):
                raise self.fail("cannot make one array of {0} and {1}, whose shapes differ", best, row)
        # NumPy gives Python's numbers in a list their full width.
        typed = [Array((), row.dtype) if self.numpy else row for row in read.values()]
        array = Array((length(items), *best.dims), self.promote(*typed)[0])
        if (
            len(rows) <= MAX_KNOWN
            and find_variadic(items) is None
            and all(not row.dims and row.known is not None for row in rows)
        ):
            array.known = tuple(row.known for row in rows)
        elif self.numpy and len(rows) <= MAX_KNOWN and find_variadic(items) is None:
            numbers = [row.known for row in rows if isinstance(row.known, tuple)]
            array.columns = tuple(zip(*numbers, strict=True)) if len(numbers) == len(rows) else None
        return array

    def real(self, dtype: DType) -> DType:
        """The dtype of the real part."""
        if dtype.outside("c"):
            return dtype
        return DTYPES[f"float{dtype.bits // 2}"] if dtype.bits else category(dtype.kinds - {"c"} | {"f"})

    def promote(self, *arrays: Array) -> Typed:
        """The dtype and weakness that arithmetic on the arrays gives."""
        typed = [(canonical(array.dtype, self.x64), array.weak) for array in arrays]
        if self.numpy:
            typed.sort(key=lambda pair: pair[1])
        result = typed[0]
        for other in typed[1:]:
            result = promote_pair(result, other, self.numpy)
        return canonical(result[0], self.x64), result[1]

    def promote_inexact(self, *arrays: Array) -> Typed:
        dtype, weak = self.promote(*arrays)
        return canonical(to_inexact(dtype, self.numpy), self.x64), weak
