"""What Python itself asks of an array: attributes, length, rows, truth and numbers."""

from __future__ import annotations

import ast

from mypy_jaxshape.interpreter import ARRAY, Run, as_bool, method, registry, rule
from mypy_jaxshape.interpreter.diagnostics.spelling import did_you_mean
from mypy_jaxshape.libraries.arrays.checks.advice import for_condition, for_number
from mypy_jaxshape.libraries.arrays.checks.derivatives import refuse_differentiated
from mypy_jaxshape.libraries.arrays.core.axes import exposed, repeated, size_at, total_size
from mypy_jaxshape.libraries.arrays.core.dtypes import itemsize
from mypy_jaxshape.libraries.arrays.core.inputs import traced_as
from mypy_jaxshape.libraries.arrays.core.known import holding, numbers_of
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.registration import array_rule, shared
from mypy_jaxshape.libraries.silent.deleted import refuse_deleted
from mypy_jaxshape.project.versions import is_older
from mypy_jaxshape.values import (
    ANY_DTYPE,
    MISSING,
    Array,
    Cause,
    Code,
    Dim,
    External,
    Failure,
    Instance,
    Iterator,
    Kind,
    List,
    Rule,
    Scalar,
    Size,
    Unknown,
    Unsure,
    Value,
    Variadic,
    changed_tags,
    length,
    make_tuple,
    new_size,
    python_error,
    scalar_type,
)

# Attributes that have no rule, by who has them. Tracers also pass on those of their abstract value.
_OF_BOTH = "choose compress device flat tobytes to_device byteswap"
_OF_JAX = (
    "addressable_data addressable_shards aval clone committed copy_to_host_async delete device_buffer "
    "device_buffers devices format global_shards is_deleted is_fully_addressable is_fully_replicated is_ready "
    "layout on_device_size_in_bytes platform sharding traceback unsafe_buffer_pointer unsafe_raw_buffer val "
    "primal tangent batch_dim parent memory_space to_concrete_value full_lower get_referent vma mat pprint"
)
_OF_NUMPY = (
    "as_integer_ratio base ctypes data dump dumps fill flags getfield is_integer partition put resize "
    "setfield setflags strides tofile bit_count numerator denominator hex mask filled flush filename offset mode"
)
_OTHER_ATTRIBUTES = {
    kind: frozenset(f"{_OF_BOTH} {own}".split())
    for kind, own in {**dict.fromkeys(Kind, _OF_JAX), Kind.NUMPY: _OF_NUMPY, Kind.ANY: f"{_OF_JAX} {_OF_NUMPY}"}.items()
}
OF_ANY_TYPE = "it is an item of an array that may hold text"
_PYTHON_TYPES = {"b": bool, "iu": int, "f": float, "c": complex}


def no_attribute(array: Array, name: str, repair: str = "") -> Failure:
    what = "a NumPy array" if array.kind is Kind.NUMPY else "an array"
    return python_error(
        "AttributeError", f'{{0}} is {what}, so it has no attribute "{name}"', array, code=Code.TREE, repair=repair
    ).because(Cause.MISSING_ATTRIBUTE, name)


@method(ARRAY, "__getattr__")
def other_attribute(run: Run, self: Array, name: str) -> Value:
    # What is computed from unknown values may be another library's array. Flax's variables are annotated as arrays.
    is_guess = not self.ranked or self.kind is Kind.ANY or self.dtype is ANY_DTYPE
    # NumPy reduces an array of objects to one of them.
    is_guess |= self.kind is Kind.NUMPY and not self.dims and not self.dtype.exact
    if is_guess or name.startswith("_") or name in _OTHER_ATTRIBUTES[self.kind]:
        if self.kind is Kind.NUMPY:
            self.forget_numbers()
            if name == "resize":  # in place
                self.forget_shape()
        return run.unknown(f'"{name}" of an array is not known', inert=True)
    is_function = isinstance(registry.lookup(f"jax.numpy.{name}"), Rule)
    repair = f"call the function {'np' if self.kind is Kind.NUMPY else 'jnp'}.{name} on it" if is_function else ""
    raise no_attribute(self, name, repair or did_you_mean(name, ARRAY.cells))


def may_hold_text(array: Array) -> bool:
    """As a table's cells may, whose items then have items of their own."""
    return array.kind is Kind.NUMPY and array.dtype is ANY_DTYPE and array.ranked


def only_jax(array: Array, name: str) -> Array:
    if array.kind is Kind.NUMPY:
        raise no_attribute(array, name, "make it a JAX array with jnp.asarray")
    return array


_PROPERTIES = {
    "shape": lambda run, array: make_tuple(array.dims),
    "ndim": lambda run, array: length(array.dims),
    "size": lambda run, array: total_size(array.dims),
    "dtype": lambda run, array: array.dtype,
    "itemsize": lambda run, array: itemsize(run, array.dtype),
    "nbytes": lambda run, array: total_size((*array.dims, run.index(itemsize(run, array.dtype)))),
    "weak_type": lambda run, array: as_bool(only_jax(array, "weak_type").weak if array.dtype.exact else None),
}
for _name, _getter in _PROPERTIES.items():
    method(ARRAY, _name, form="property")(_getter)
method(ARRAY, "block_until_ready")(lambda run, self: only_jax(self, "block_until_ready"))
method(ARRAY, "__copy__", "__deepcopy__")(lambda run, self, *memo: self.with_kind(self.kind))


@array_rule(*shared("shape ndim size"), single=False)
def measure(op: Op, a: Value, axis: Value = None) -> Value:
    if isinstance(a, Instance) and (own := op.run.find_attribute(a, op.name)) is not MISSING and axis is None:
        return own
    array = a if isinstance(a, Array) else Op(op.run, op.name, jax=False).literal(a)
    if axis is not None:
        return total_size(array.dims[place] for place in op.axes(axis, array))
    return op.run.get_attribute(array, op.name)


@array_rule(*shared("isscalar"), single=False)
def isscalar(op: Op, element: Value) -> Value:
    if isinstance(element, Array):
        if len(element.dims) > (not element.ranked):
            return False
        return True if element.ranked and op.jax else Scalar(bool)
    return Scalar(bool) if isinstance(element, (Unknown, External, Instance)) else bool(scalar_type(element))


@rule(*shared("iterable"))
def iterable(run: Run, y: Value) -> Value:
    if isinstance(y, Array) and y.ranked:
        return bool(y.dims)
    if y is None or scalar_type(y):
        return scalar_type(y) is str
    return True if isinstance(y, (tuple, List)) else Scalar(bool)


def _with_rows(array: Array, use: str) -> Array:
    if not array.dims:
        raise Failure(Code.SHAPE, f"{{0}} has no axes, so it {use}", array, raises="TypeError")
    return array.with_dims(exposed(array.dims, 1, 0))


@method(ARRAY, "__len__")
def first_size(run: Run, self: Array) -> Dim:
    return size_at(_with_rows(self, "has no length").dims, 0)


@method(ARRAY, "__iter__")
def rows(run: Run, self: Array) -> Value:
    dims = _with_rows(self, "cannot be iterated over or unpacked").dims
    if may_hold_text(self) and len(dims) == 1:
        return Iterator([Variadic(Unknown(OF_ANY_TYPE, inert=True), size_at(dims, 0))])
    row = Array(dims[1:], self.dtype, self.weak, self.kind)
    row.rests_on = self.rests_on
    row.tags = self.tags and changed_tags(self.tags, lambda tag: tag.sliced(0))
    if run.tracing.staging is not False and self.kind is Kind.CONCRETE:
        row.kind = Kind.JAX
    if isinstance(self.known, tuple):
        return Iterator(holding(row.with_kind(row.kind), number) for number in self.known)
    return Iterator(repeated(row, size_at(dims, 0)))


def _only_element(run: Run, array: Array, use: str, *, any_rank: bool, repair: str = "") -> Value:
    """Its number, or None if that is not known."""
    sizes = [size for size in array.dims if not isinstance(size, Variadic)]
    is_jax = array.kind not in (Kind.NUMPY, Kind.ANY)
    if any(isinstance(size, int) and size != 1 for size in sizes) or (sizes and is_jax and not any_rank):
        message = f"{{0}} is not a single number, but it is used as {use}"
        is_item = use == "a Python number" and is_jax  # which may first find that it is traced
        raises = "" if is_item else "ValueError" if any_rank else "TypeError"
        raise Failure(Code.SHAPE, message, array, repair=repair, raises=raises)
    if array.kind is Kind.TRACED:
        raise traced_as(use, array, for_number(run, array))
    refuse_deleted(run, array, array)
    numbers = numbers_of(array)
    return numbers[0] if numbers else None


@method(ARRAY, "__contains__")
def contains(run: Run, self: Array, item: Value) -> Value:
    if not isinstance(item, str) or self.dtype is ANY_DTYPE:
        return Scalar(bool)
    if self.kind in (Kind.NUMPY, Kind.ANY) or is_older(run.project, "jax", "0.10"):
        return False if self.kind is not Kind.ANY else Scalar(bool)  # no number equals a string
    raise python_error("TypeError", "{0} is an array, but it is searched for the key {1}", self, item)


@method(ARRAY, "__bool__")
def to_bool(run: Run, self: Array) -> Value:
    if self.presumed and self.kind in (Kind.NUMPY, Kind.ANY):
        return Scalar(bool)
    is_chained = isinstance(run.frame.node, ast.Compare) and len(run.frame.node.ops) > 1
    repair = "write (a < x) & (x < b)" if is_chained else "reduce it with .any() or .all()"
    try:
        known = _only_element(run, self, "a condition", any_rank=True, repair=repair)
    except Failure as failure:
        if failure.code is Code.TRACE:
            failure.repair, failure.raises = for_condition(run, self), "TracerBoolConversionError"
        raise
    return Scalar(bool) if known is None else as_bool(run.truth(known))


@method(ARRAY, "__index__")
def to_index(run: Run, self: Array) -> Value:
    if self.dtype.outside("iub"):
        raise Failure(Code.DTYPE, "{0} is used where an integer is needed", self, raises="TypeError")
    if self.kind is Kind.TRACED and not self.dims and isinstance(run.frame.node, ast.Subscript):
        repair = "make the sequence an array with jnp.array, or choose among functions with lax.switch"
        raise traced_as("the index of a Python sequence", self, repair, "TracerIntegerConversionError")
    if self.kind is Kind.TRACED and not self.dims:
        raise traced_as("a Python integer", self, for_number(run, self), "TracerIntegerConversionError")
    return to_int(run, self)


@method(ARRAY, "__int__")
def to_int(run: Run, self: Array) -> Value:
    known = _only_element(run, self, "a Python integer", any_rank=False)
    return int(known) if isinstance(known, (int, float)) else known or _its_integer(run, self)


def _integers() -> dict[Array, Size]:
    return {}


def _its_integer(run: Run, array: Array) -> Size:
    """The same unknown integer each time that an array is used as one."""
    return run.state(_integers).setdefault(array, new_size())


@method(ARRAY, "__float__")
def to_float(run: Run, self: Array) -> Value:
    known = _only_element(run, self, "a Python float", any_rank=False, repair="reduce it first, as with .mean()")
    refuse_differentiated(
        self, "a Python float", "compute with jax.numpy, not float() or math; to log it, return it with has_aux=True"
    )
    return float(known) if isinstance(known, (int, float)) else Scalar(float)


@method(ARRAY, "__format__")
def to_format(run: Run, self: Array, spec: Value) -> Value:
    if isinstance(spec, str) and spec:
        repair = 'print it with jax.debug.print("{:.3f}", x), or return it and print it outside'
        if self.kind is Kind.TRACED:
            raise traced_as("a number to format", self, repair, "TypeError")
        refuse_differentiated(self, "a number to format", repair)
    return Scalar(str)


def _some_number(array: Array) -> Value:
    kind = next((kind for kinds, kind in _PYTHON_TYPES.items() if array.dtype.within(kinds)), None)
    if kind is None:
        return Unknown("the dtype of an array is not known", inert=True)
    return new_size() if kind is int else Scalar(kind)


@method(ARRAY, "item")
def item(run: Run, self: Array, *place: Value) -> Value:
    one = self.with_dims(()) if place else self
    known = _only_element(run, one, "a Python number", any_rank=True, repair="reduce it first, as with .mean()")
    return _some_number(self) if known is None else known


@method(ARRAY, "tolist")
def tolist(run: Run, self: Array) -> Value:
    if self.kind is Kind.TRACED:
        raise traced_as("a list", self, "keep it an array, or convert it outside the transform")
    refuse_deleted(run, self, self)
    if self.known is not None:
        return List(self.known) if isinstance(self.known, tuple) else self.known
    if not self.ranked:
        raise Unsure
    value = _some_number(self)
    for size in reversed(self.shape):
        value = List((Variadic(value, size),) if size != 0 else ())
    return value
