"""How an array rule reads what must be known while tracing: sizes, axes, flags and dtypes."""

from __future__ import annotations

import builtins

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.interpreter.narrowing.shapes import as_tracer
from mypy_jaxshape.libraries.arrays.checks.advice import for_size
from mypy_jaxshape.libraries.arrays.core.axes import count_axes, exposed
from mypy_jaxshape.libraries.arrays.core.dtype_names import read_dtype
from mypy_jaxshape.libraries.arrays.core.exceptions import NO_SUCH_AXIS, TRACED_SIZE
from mypy_jaxshape.libraries.arrays.core.inputs import Inputs, traced_as
from mypy_jaxshape.libraries.arrays.core.known import MAX_KNOWN
from mypy_jaxshape.libraries.arrays.core.promotion import canonical
from mypy_jaxshape.libraries.python.records import is_named_tuple
from mypy_jaxshape.libraries.silent import precision
from mypy_jaxshape.values import (
    ANY_DTYPE,
    CATEGORIES,
    Array,
    Code,
    Dim,
    Dims,
    DType,
    External,
    Instance,
    Iterator,
    Kind,
    List,
    OpenTuple,
    Size,
    Trait,
    Unknown,
    Unsure,
    Value,
    Variadic,
    any_axes,
    find_variadic,
    is_int,
    length,
)

# What to do about a field that is traced, but is used as a size.
STATIC_ADVICE = Trait[str]()


def is_declared_int(run: Run, value: Value) -> bool:
    """Whether only an annotation makes it an integer, traced or not. Keys and labels are often annotated `int`."""
    if isinstance(value, Array):
        is_bare = value.kind is Kind.TRACED and not value.dims
        return not run.whole_program and is_bare and value.dtype is CATEGORIES["Integer"]
    return not run.whole_program and isinstance(value, Size) and value.symbol is not None and value.symbol.setting


_SEQUENCES = (tuple, OpenTuple, List, range, Iterator)


def _is_axis(value: Value) -> bool:
    """A setting is an integer only by its annotation."""
    return isinstance(value, Size) and not any(symbol.setting for symbol in value.symbols)


class StaticArguments(Inputs):
    __slots__ = ()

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
                repair="a shape is one tuple, as in zeros((2, 3))"
                if self.name in ("zeros", "ones", "empty")
                else "a shape is one tuple, and what follows the dtype goes by keyword, as minval= does",
                raises="TypeError",
            )
        asked = read_dtype(self.run, value)
        given = canonical(asked, self.x64)
        if given is not asked and self.jax and self.x64 is False and asked.exact:
            precision.truncated(self.run, value, asked, given)
        return given
