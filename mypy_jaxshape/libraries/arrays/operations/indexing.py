"""`x[key]` and `x[key] = value`."""

from __future__ import annotations

from typing import NamedTuple

from mypy_jaxshape.interpreter import ARRAY, Function, Run, method
from mypy_jaxshape.libraries.arrays.checks.outer import mark_inserted
from mypy_jaxshape.libraries.arrays.core.axes import (
    common_dims,
    count_axes,
    exposed,
    filled_out,
    like,
    one_stretch,
    size_at,
    some_size,
)
from mypy_jaxshape.libraries.arrays.core.broadcasting import broadcast, broadcast_into
from mypy_jaxshape.libraries.arrays.core.inputs import traced_as
from mypy_jaxshape.libraries.arrays.core.known import holding
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.protocol import OF_ANY_TYPE, may_hold_text
from mypy_jaxshape.libraries.arrays.core.registration import array_rule
from mypy_jaxshape.libraries.arrays.core.slices import slice_size
from mypy_jaxshape.libraries.python.records import is_named_tuple
from mypy_jaxshape.values import (
    BOOL,
    Array,
    Code,
    Dim,
    Dims,
    External,
    Failure,
    Kind,
    List,
    Unknown,
    Unsure,
    Value,
    Variadic,
    any_axes,
    array_view,
    is_int,
    scalar_type,
)

_MODULES = ("jax", "jax.numpy", "jax.nn", "jax.lax", "jax.random", "numpy")


class Lookup(NamedTuple):
    """An index that is an array or an integer: the axes that it uses up, and the shape that it adds."""

    uses: int
    picks: Array
    mask: Array | None = None


def _read(op: Op, part: Value, array: Array) -> Lookup | slice | None:
    """One item of a key, other than `...`."""
    if part is None or isinstance(part, slice):
        return part
    if scalar_type(part) in (float, complex, str):
        code = Code.TREE if scalar_type(part) is str else Code.DTYPE
        if array.ranked and (op.jax or array.dtype.exact or code is Code.DTYPE):
            raises = "IndexError" if op.numpy else "TypeError" if op.jax and code is Code.TREE else ""
            raise Failure(code, "{0} is an array, so it cannot be indexed by {1}", array, part, raises=raises)
        raise Unsure
    if isinstance(part, Unknown) and (view := array_view(part)) and view.dtype.within("iu"):
        part = view
    is_code = isinstance(part, Function) or (isinstance(part, External) and part.name in _MODULES)
    if is_code and array.ranked and op.jax:
        raise Failure(Code.DTYPE, "{0} is an array, so it cannot be indexed by {1}", array, part, raises="IndexError")
    if not isinstance(part, (Array, tuple, List, range)) and scalar_type(part) is None:
        raise Unsure
    index = op.literal(part)
    if index.dims == (0,) and not isinstance(part, Array):
        return Lookup(1, index)
    if index.dtype.outside("biu"):
        repair = "convert it with .astype(int), or pass dtype=int where it is made, as to jnp.zeros"
        raise Failure(
            Code.DTYPE, "an index must be integers or bools, but it is {0}", index, repair=repair, raises="IndexError"
        )
    if "b" not in index.dtype.kinds or (index.kind is Kind.TRACED and index.dtype is not BOOL):
        return Lookup(1, index)
    if index.dtype is not BOOL:
        if index.ndim != 1:
            raise Unsure
        return Lookup(1, Array((some_size(),)))
    if index.kind is Kind.TRACED:
        repair = "keep the shape with jnp.where(mask, x, 0)"
        raise traced_as(
            "a mask, on which the size of the result depends", index, repair, "NonConcreteBooleanIndexError"
        )
    count = sum(index.known) if isinstance(index.known, tuple) else index.known
    return Lookup(index.ndim, Array((int(count) if isinstance(count, int) else some_size(),)), index)


def _check(op: Op, array: Array, lookup: Lookup, dims: Dims, place: int) -> None:
    own = dims[place : place + lookup.uses]
    if lookup.mask and 0 not in lookup.mask.dims and common_dims(own, lookup.mask.dims) is None:
        message = f"the mask {{1}} does not have the shape of {{0}} from axis {place} on"
        raise Failure(Code.SHAPE, message, array, lookup.mask, raises="IndexError")
    # A loop over the places of an empty axis has no round, though its count may not be known.
    if not lookup.mask and own[0] == 0 and op.run.frame.loops:
        raise Unsure
    # JAX clamps an index that is out of range.
    if not lookup.mask and isinstance(size := own[0], int) and (op.numpy or size == 0):
        known = lookup.picks.known
        for index in known if isinstance(known, tuple) else (known,):
            if isinstance(index, int) and not -size <= index < size:
                message = f"axis {place} of {{0}} has size {size}, so it has no index {index}"
                raise Failure(Code.SHAPE, message, array, raises="IndexError")


def indexed_dims(op: Op, array: Array, key: Value) -> Dims:
    if isinstance(key, List) and op.jax:
        repair = "index with jnp.array([...]), or with a tuple for one index on each axis"
        raise Failure(
            Code.TREE, "{0} is a JAX array, so it cannot be indexed by a list", array, repair=repair, raises="TypeError"
        )
    parts = key if isinstance(key, tuple) else op.run.iterate(key) if is_named_tuple(key) else (key,)
    if sum(part is ... for part in parts) > 1:
        raise Failure(Code.SHAPE, "an index of {0} can have only one ...", array, raises="IndexError")
    cut = next((place for place, part in enumerate(parts) if part is ...), len(parts))
    before, after = ([_read(op, part, array) for part in side] for side in (parts[:cut], parts[cut + 1 :]))
    front, back = (
        sum(item.uses if isinstance(item, Lookup) else item is not None for item in side) for side in (before, after)
    )
    dims = array.dims if array.ranked else exposed(filled_out(array.dims, front + back), front, back)
    if front + back > len(dims):
        message = f"{{0}} has {count_axes(len(dims))}, but it is indexed on {front + back}"
        raise Failure(Code.SHAPE, message, array, raises="IndexError")
    result: list[Dim | Variadic] = []
    lookups: list[tuple[int, int, Array]] = []
    place = 0
    for order, item in enumerate((*before, ..., *after)):
        if item is None:
            result.append(1)
        elif isinstance(item, slice):
            result.append(slice_size(op, item, size_at(dims, place)))
            place += 1
        elif isinstance(item, Lookup):
            _check(op, array, item, dims, place)
            lookups.append((order, len(result), item.picks))
            place += item.uses
        else:
            result += dims[place : len(dims) - back]
            place = len(dims) - back
    if lookups:
        # The picked axes stay in place if the lookups are side by side, and otherwise come first.
        at = lookups[0][1] if lookups[-1][0] - lookups[0][0] < len(lookups) else 0
        result[at:at] = broadcast([picks for _, _, picks in lookups])
    return one_stretch(tuple(result))


def _roughly_indexed(op: Op, array: Array, key: Value) -> Dims | None:
    """With one item of the key not known, the slices before it still give the first axes."""
    parts = key if isinstance(key, tuple) else ()
    others = [place for place, part in enumerate(parts) if not isinstance(part, slice)]
    if len(others) != 1 or not isinstance(parts[others[0]], (Unknown, Array)):
        return None
    return (*indexed_dims(op, array, parts[: others[0]])[: others[0]], any_axes()) if array.ranked else None


def select(op: Op, array: Array, key: Value) -> Array:
    try:
        result = like(array, indexed_dims(op, array, key))
    except Unsure:
        op.run.path.note_blind_spot()
        op.inputs.append(Array(kind=Kind.ANY))
        return like(array, _roughly_indexed(op, array, key))
    if isinstance(numbers := array.known, tuple):
        place = key.known if isinstance(key, Array) else key
        if (
            isinstance(place, slice)
            and all(isinstance(one, int | None) for one in (place.start, place.stop, place.step))
        ) or (is_int(place) and -len(numbers) <= place < len(numbers)):
            holding(result, numbers[place])
    if array.columns and isinstance(key, tuple) and len(key) == 2 and key[0] == slice(None) and is_int(key[1]):
        holding(result, array.columns[key[1]])
    if key is None or (isinstance(key, tuple) and any(part is None for part in key)):
        return mark_inserted(op.run, result)
    result.inserted = array.inserted
    return result


@array_rule(method="__getitem__")
def get_item(op: Op, self: Value, key: Value) -> Value:
    op.name = "indexing"
    array = op.array(self)
    selected = select(op, array, key)
    return op.run.unknown(OF_ANY_TYPE, inert=True) if not selected.dims and may_hold_text(array) else selected


@method(ARRAY, "__setitem__")
def set_item(run: Run, self: Array, key: Value, value: Value) -> None:
    if self.kind not in (Kind.NUMPY, Kind.ANY):
        message = "{0} is a JAX array, so its items cannot be assigned to"
        raise Failure(Code.CALL, message, self, repair="write x = x.at[index].set(value)", raises="TypeError")
    self.forget_numbers()
    op = Op(run, "assignment", numpy=self.kind is Kind.NUMPY, jax=False)
    target, given = select(op, self, key), op.literal(value)
    # NumPy drops leading axes of size 1 from the value, so only its last ones must fit.
    extra = max(len(given.dims) - len(target.dims), 0) if target.ranked else 0
    is_padded = not any(isinstance(size, int) and size != 1 for size in given.dims[:extra])
    if self.dtype.exact and given.ranked:
        broadcast_into(op, given.with_dims(given.dims[extra:]) if extra and is_padded else given, target.dims)
