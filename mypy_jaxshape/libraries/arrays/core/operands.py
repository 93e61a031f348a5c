"""`Op`: how every array rule reads its arguments and finishes its result."""

from __future__ import annotations

import ast
import builtins

from mypy_jaxshape.interpreter import Function, Run
from mypy_jaxshape.interpreter.narrowing.shapes import as_tracer
from mypy_jaxshape.libraries.arrays.checks.advice import for_size
from mypy_jaxshape.libraries.arrays.checks.derivatives import marked, passed_on, refuse_differentiated
from mypy_jaxshape.libraries.arrays.checks.leaks import refuse_leaked
from mypy_jaxshape.libraries.arrays.core.axes import count_axes, exposed
from mypy_jaxshape.libraries.arrays.core.dtype_names import PYTHON_DTYPES, read_dtype
from mypy_jaxshape.libraries.arrays.core.exceptions import NO_ARRAY, NO_SUCH_AXIS, TRACED_SIZE, WRONG_DTYPE, Raised
from mypy_jaxshape.libraries.arrays.core.known import MAX_KNOWN
from mypy_jaxshape.libraries.arrays.core.passing import PASSING_ON
from mypy_jaxshape.libraries.arrays.core.promotion import Typed, canonical, promote_pair, to_inexact
from mypy_jaxshape.libraries.python.records import is_named_tuple
from mypy_jaxshape.libraries.silent import gradients, precision
from mypy_jaxshape.libraries.silent.deleted import refuse_deleted
from mypy_jaxshape.values import (
    ANY_DTYPE,
    BOOL,
    CATEGORIES,
    DTYPES,
    MISSING,
    Array,
    Bound,
    Code,
    Dict,
    Dim,
    Dims,
    DType,
    External,
    Failure,
    Grounds,
    Instance,
    Iterator,
    Kind,
    List,
    OpenTuple,
    Scalar,
    Size,
    Trait,
    Unknown,
    Unsure,
    Value,
    Variadic,
    any_axes,
    array_view,
    category,
    differ,
    find_variadic,
    is_int,
    length,
    scalar_type,
    together,
    unless_none,
)
from mypy_jaxshape.values.lineage import Lineage

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__cuda_array_interface__", "__buffer__")

# What to do about a field that is traced, but is used as a size.
STATIC_ADVICE = Trait[str]()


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


def is_declared_int(run: Run, value: Value) -> bool:
    """Whether only an annotation makes it an integer, traced or not. Keys and labels are often annotated `int`."""
    if isinstance(value, Array):
        is_bare = value.kind is Kind.TRACED and not value.dims
        return not run.whole_program and is_bare and value.dtype is CATEGORIES["Integer"]
    return not run.whole_program and isinstance(value, Size) and value.symbol is not None and value.symbol.setting


_SEQUENCES = (tuple, OpenTuple, List, range, Iterator)


class Op:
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

    def size(self, value: Value) -> Dim:
        """An integer that must be known while tracing."""
        if is_int(value):
            return value
        value = as_tracer(self.run, value)
        if isinstance(value, Array) and value.kind is Kind.TRACED:
            owner, repair = self.run.frame.receiver, for_size(self.run, value)
            if isinstance(owner, Instance) and any(part is value for part in owner.cells.values()):
                repair = STATIC_ADVICE.of(owner.cls) or "make that field of the pytree static"
            raise traced_as(f"a size or an axis of {self.name}", value, repair, self.exception(TRACED_SIZE))
        if isinstance(value, float):
            raise self.fail(
                "needs an integer for a size or an axis, but gets {0}", value, code=Code.CALL, raises="TypeError"
            )
        return self.run.index(value)

    def shape(self, value: Value) -> Dims:
        """A shape argument: a size, or a sequence of sizes."""
        if isinstance(value, (Unknown, External)) or (isinstance(value, Array) and not value.ranked):
            return (any_axes(),)
        if isinstance(value, (*_SEQUENCES, Instance)) or (isinstance(value, Array) and value.dims):
            return tuple([item if type(item) is Variadic else self.size(item) for item in self.run.iterate(value)])
        return (self.size(value),)

    def constant(self, value: Value) -> builtins.int:
        """An integer that the rule cannot do without."""
        known = self.size(value)
        if isinstance(known, Size):
            raise Unsure
        return known

    def integers(self, value: Value, array: Array | None = None) -> tuple[builtins.int, ...]:
        """One integer or several that the rule cannot do without. As an axis of `array`, `ndim - 1` is -1."""
        if is_int(value):
            return (value,)
        if array and isinstance(value, Size) and isinstance(back := value - length(array.dims), int) and back < 0:
            return (back,)
        is_several = isinstance(value, (*_SEQUENCES, Unknown)) or (isinstance(value, Array) and value.dims)
        is_several = is_several or is_named_tuple(value)
        return tuple(map(self.constant, self.run.exact_items(value) if is_several else (value,)))

    def expose(self, array: Array, axes: Value) -> Array:
        """The array, with as much of an unknown stretch spelled out as it takes to name these axes."""
        # What an earlier failure has left unknown may fail here again, so it need not have these axes.
        if array.ranked or axes is None or self.run.path.failures:
            return array
        given = self.integers(axes, array)
        front, back = max((*given, -1)) + 1, -min((*given, 0))
        if (front and back) or front + back > MAX_KNOWN:
            return array
        return array.with_dims(exposed(array.dims, front, back))

    def axis(self, value: Value, array: Array, extra: builtins.int = 0) -> builtins.int:
        """An axis of the array, as a place in its `dims`. `extra` counts axes that the result gains."""
        axis, rank, gap = self.constant(value), len(array.dims) + extra, find_variadic(array.dims)
        if gap is not None and not (0 <= axis < gap + extra or gap - rank < axis < 0):
            raise Unsure
        if not -rank <= axis < rank:
            if not array.dims and is_declared_int(self.run, array if array.known is None else array.known):
                raise Unsure
            raise self.fail(
                f"is given axis {axis}, but {{0}} has {count_axes(len(array.dims))}", array, raises=NO_SUCH_AXIS
            )
        return axis % rank

    def axes(self, value: Value, array: Array, extra: builtins.int = 0) -> tuple[builtins.int, ...]:
        """One axis or several, in the order given. None means all."""
        if value is None:
            return tuple(range(array.ndim))
        axes = tuple(self.axis(axis, array, extra) for axis in self.integers(value, array))
        if len(set(axes)) < len(axes):
            raise self.fail("is given the same axis twice in {0}", value)
        return axes

    def flag(self, value: Value) -> bool:
        answer = self.run.truth(value)
        if answer is None:
            raise Unsure
        return answer

    def dtype(self, value: Value, default: DType = ANY_DTYPE) -> DType:
        """A dtype argument; None gives the default."""
        if value is None:
            if self.jax and self.run.frame.checked:
                precision.defaulted(self.run, self.name)
            return default
        if (
            is_int(value)
            or _is_axis(value)
            or (isinstance(value, tuple) and value and isinstance(value[0], (int, Size)))
        ):
            raise self.fail(
                "takes {0} for a dtype",
                value,
                code=Code.DTYPE,
                repair="a shape is one tuple, as in zeros((2, 3))",
                raises="TypeError",
            )
        asked = read_dtype(self.run, value)
        given = canonical(asked, self.x64)
        if given is not asked and self.jax and self.x64 is False and asked.exact:
            precision.truncated(self.run, value, asked, given)
        return given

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

    def finish(self, result: Value) -> Value:
        """Give the arrays in a result their kind, and pass on what the inputs were suspected of."""
        if self.name in ("where", "norm", "sqrt") and self.run.tracing.depth and self.run.frame.checked:
            gradients.check_layer(self.run)
        if type(result) is Array:
            return self._finish_array(result)
        if isinstance(result, tuple):
            return tuple([self.finish(item) for item in result])
        if isinstance(result, List):
            return List(map(self.finish, result.items))
        if isinstance(result, Variadic):
            item = self.finish(result.item)
            return result if item is result.item else Variadic(item, result.count)
        if isinstance(result, OpenTuple):
            return OpenTuple(tuple(map(self.finish, result.items)))
        return result

    def _finish_array(self, result: Array) -> Array:
        kind = self._kind()
        array = Array(result.dims, canonical(result.dtype, self.x64), result.weak and not self.numpy, kind)
        array.inserted, array.columns = result.inserted, result.columns if self.numpy else None
        array.known = None if result.known is None or kind is Kind.TRACED else result.known
        array.outer, array.rests_on, derivative = result.outer, result.rests_on, None
        array.presumed, array.lineage = result.presumed, self.lineage
        if self.rests_on:
            array.rests_on = together(array.rests_on, self.rests_on)
        for one in self.inputs:
            if one.rests_on:
                array.rests_on = together(array.rests_on, one.rests_on)
            if one.dims[-1:] == (1,) and len(self.inputs) == 1 and one.dims[:-1] == array.dims:
                array.inserted = one
            if one.dtype is precision.HALF and array.dtype is not one.dtype:
                precision.widened(self.run, self.name, self.inputs, array)
            if one.presumed and not array.ranked:
                array.presumed = True
            array.outer, derivative = array.outer or one.outer, derivative or one.derivative
        return marked(array, passed_on(self.name, self.inputs)) if derivative else array

    def _kind(self) -> Kind:
        if not self.jax:
            return Kind.NUMPY if self.numpy else Kind.ANY
        if self.run.tracing.staging and self.name not in PASSING_ON:
            return Kind.TRACED
        kinds = [array.kind for array in self.inputs]
        if Kind.TRACED in kinds:
            return Kind.TRACED
        if self.run.tracing.staging:
            return Kind.JAX if kinds.count(Kind.NUMPY) < len(kinds) else Kind.TRACED
        return Kind.JAX if self.run.tracing.staging is None or Kind.JAX in kinds or Kind.ANY in kinds else Kind.CONCRETE


def traced_as(use: str, array: Array, repair: str, raises: str = "ConcretizationTypeError") -> Failure:
    """A traced array is used where Python needs its value."""
    message = f"{{0}} is traced, so it has no value yet, but it is used as {use}"
    failure = Failure(Code.TRACE, message, array, repair=repair, raises=raises)
    # A number that a call has made a tracer of is one mistake, wherever it is used.
    is_made = array.origin and not array.dims and isinstance(array.origin.node, ast.Call)
    failure.root = array.origin if is_made else None
    return failure


def _is_axis(value: Value) -> bool:
    """A setting is an integer only by its annotation."""
    return isinstance(value, Size) and not any(symbol.setting for symbol in value.symbols)
