"""What is left of two values when it is not known which of them the program holds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import takewhile
from typing import cast

from mypy_jaxshape.values.arrays import Array, Dims, Kind, any_axes, array_view
from mypy_jaxshape.values.base import MISSING, Value
from mypy_jaxshape.values.containers import CONTENTS, Collected, Container, Dict, Entries, Iterator, Keyed, Series, Set
from mypy_jaxshape.values.copies import fresh_copy, is_plain
from mypy_jaxshape.values.dtypes import DType, category
from mypy_jaxshape.values.evidence import together
from mypy_jaxshape.values.heap import Store
from mypy_jaxshape.values.objects import IS_LAYER, Bound, External, Instance, Routine
from mypy_jaxshape.values.sequences import (
    MAX_ITEMS,
    Items,
    OpenTuple,
    Variadic,
    find_variadic,
    length,
    make_tuple,
    split_items,
)
from mypy_jaxshape.values.settings import Setting
from mypy_jaxshape.values.sizes import Dim, Size, joined_size, new_size
from mypy_jaxshape.values.tags import joined_tags
from mypy_jaxshape.values.unknown import Scalar, Unknown, scalar_type, unless_none

_COMPARABLE = frozenset([bool, int, Setting, float, complex, str, bytes, Size, External, range, slice])
# Lists that a loop puts into each other would multiply at each join.
DEEPEST_LISTS = 5
_STRUCTURED = (Array, tuple, OpenTuple, Series, Keyed, Instance)


class Joiner:
    """Joins values. A `widening` one compares a loop's rounds, `old` being the earlier.

    `changed`: some result said less than its `old`. `lost`: what it lost was a shape or a structure.
    """

    def __init__(self, *, widening: bool = False) -> None:
        self.widening = widening
        self.changed = False
        self.lost = False
        self.blurred = False  # it lost the axes of an array, or the settings of a layer
        self._list_depth = 0
        self._sizes: dict[tuple[Dim, Dim], Size] = {}
        self._widened: set[Size] = set()
        self._pairs: dict[tuple[Store, Store], Value] = {}

    @property
    def stores_joined(self) -> int:
        return len(self._pairs)

    def start_round(self) -> None:
        self.changed = False
        self._pairs.clear()

    def join_cell(self, store: Store, old: Value, new: Value) -> Value:
        if old is new:
            return new
        if type(old) is Unknown and type(new) is Unknown and old.is_bare and new.is_bare:
            return old.offspring()  # as most variables of a library are
        if isinstance(store, Series):
            changed, items = self.changed, self.join_items(cast(Items, old), cast(Items, new))
            self.changed = changed if type(store) is Collected else self.changed
            return items
        if isinstance(store, Keyed):
            return self._join_entries(cast("Entries | None", old), cast("Entries | None", new))
        if old is MISSING and self.widening:
            return new
        if (old is MISSING or new is MISSING) and not isinstance(store, Instance):
            return old.offspring() if isinstance(old, Unknown) else self._give_up(old, new)  # a variable
        return self.join(old, new)

    def join(self, old: Value, new: Value) -> Value:
        if old is new or (type(old) in _COMPARABLE and type(old) is type(new) and old == new):
            return new
        if type(old) is Unknown and type(new) is Unknown and old.is_bare and new.is_bare:
            return old.offspring()
        if type(old) is Array and type(new) is Array:
            return self._join_arrays(old, new)
        if type(old) is type(new) and isinstance(old, (Keyed, Instance, Series)):
            return self._join_stores(old, cast(Store, new))
        if old is MISSING or new is MISSING or type(old) is Unknown or type(new) is Unknown:
            if not self.widening and (absent := self._join_absent(old, new)):
                return absent
            self.blurred = self.blurred or (MISSING not in (old, new) and (_tells(old) or _tells(new)))
        if old is None or new is None or unless_none(old) is not old or unless_none(new) is not new:
            return self._join_optional(old, new)
        if isinstance(old, Unknown):
            self.changed |= array_view(old) is not None
            return old.offspring()
        scalar = scalar_type(old)
        if scalar and scalar is scalar_type(new):
            if scalar is int:
                return self._join_sizes(cast(Dim, old), cast(Dim, new))
            self.changed |= not isinstance(old, Scalar)
            return Scalar(scalar)
        if isinstance(old, (tuple, OpenTuple)) and isinstance(new, (tuple, OpenTuple)):
            left, right = (side if isinstance(side, tuple) else side.items for side in (old, new))
            items = self.join_items(left, right)
            return new if items is right else make_tuple(items)
        if isinstance(old, DType) and isinstance(new, DType):
            self.changed |= old is not category(old.kinds | new.kinds)
            return category(old.kinds | new.kinds)
        if isinstance(old, Bound) and isinstance(new, Bound) and old.function is new.function:
            return Bound(new.function, self.join(old.receiver, new.receiver))
        joined = self._give_up(old, new)
        if isinstance(old, Routine) and isinstance(new, Routine) and not self.widening:
            joined.callables = old, new
        return joined

    def _join_absent(self, old: Value, new: Value) -> Unknown | None:
        """An array or a layer that some paths do not make."""
        if not (_may_be_missing(old) or _may_be_missing(new)):
            return None
        present = [
            (side.unless_missing or side) if isinstance(side, Unknown) else side
            for side in (old, new)
            if side is not MISSING
        ]
        if not all(map(_is_array_or_layer, present)):
            return None
        joined = self._give_up(old, new)
        if _is_array_or_layer(either := reduce(self.join, present)):
            joined.unless_missing = either
        return joined

    def _join_optional(self, old: Value, new: Value) -> Value:
        """A value that may be None is unknown, but for the operations that None would not survive."""
        present = [unless_none(side) for side in (old, new) if side is not None]
        joined = old.offspring() if isinstance(old, Unknown) else self._give_up(old, new)
        value = reduce(self.join, present)
        if not isinstance(value, Unknown):
            joined.unless_none = value
        return joined

    def join_items(self, old: Items, new: Items) -> Items:
        if len(old) == len(new) and find_variadic(old) == find_variadic(new):
            items = tuple(map(self._join_item, old, new))
            return new if all(a is b for a, b in zip(items, new, strict=True)) else items
        old_head, old_many, _ = split_items(old)
        # A sequence that shrinks in a loop would lose one item a round, and never settle.
        kept = 0 if self.widening and len(new) < len(old) else min(len(old_head), len(split_items(new)[0]))
        rest = [item.item if isinstance(item, Variadic) else item for item in (*old[kept:], *new[kept:])]
        self.changed |= old_many is None or len(old) > kept + 1
        self.lost |= not all(map(is_plain, rest))
        return (*map(self.join, old[:kept], new[:kept]), Variadic(reduce(self.join, rest)))

    def _join_item(self, old: Value, new: Value) -> Value:
        if isinstance(old, Variadic) and isinstance(new, Variadic) and old is not new:
            return Variadic(self.join(old.item, new.item), old.count if old.count == new.count else None)
        return self.join(old, new)

    def _join_sizes(self, old: Dim, new: Dim) -> Dim:
        if old == new or old in self._widened:
            return old
        self.changed = True
        if self.widening:
            self._widened.add(size := joined_size())
            return size
        return self._sizes.setdefault((old, new), joined_size())

    def _join_arrays(self, old: Array, new: Array) -> Array:
        dims = old.dims if old.dims == new.dims else self._join_dims(old.dims, new.dims)
        dtype = old.dtype if old.dtype is new.dtype else category(old.dtype.kinds | new.dtype.kinds)
        kind = old.kind
        if kind is not new.kind:
            kind = Kind.ANY if {kind, new.kind} & {Kind.NUMPY, Kind.ANY} else Kind.JAX
        if old.weak != new.weak and dtype.exact:
            # A weak dtype gives way to a narrower one, so later results are less sure than this one.
            dtype = category(dtype.kinds)
        known, tags = old.known == new.known, joined_tags(old.tags, new.tags)
        alike = known and tags == new.tags and (new.derivative is None or old.derivative == new.derivative)
        if dims == new.dims and dtype is new.dtype is old.dtype and kind is new.kind is old.kind and alike:
            # After a round of a loop, it is what the next round gets. After two paths, it is neither's.
            if old.lineage is not new.lineage and not self.widening:
                new.lineage = None
            return new
        self.changed |= dims != old.dims or dtype is not old.dtype or kind is not old.kind
        self.changed |= not known and old.known is not None
        self.lost |= dims != old.dims or dtype is not old.dtype
        self.blurred |= dims != old.dims and (_tells(old) or _tells(new))
        array = Array(dims, dtype, old.weak or new.weak, kind)
        array.origin, array.rests_on = new.origin, together(old.rests_on, new.rests_on)
        array.presumed, array.tags = old.presumed or new.presumed, tags
        array.lineage = new.lineage if old.lineage is new.lineage else None
        return array

    def _join_dims(self, old: Dims, new: Dims) -> Dims:
        if len(old) != len(new) or find_variadic(old) != find_variadic(new):
            if self.widening:
                return old if len(old) == 1 and find_variadic(old) == 0 else (any_axes(),)
            first, last = _shared_start(old, new), _shared_start(old[::-1], new[::-1])[::-1]
            least = min(len(side) - (find_variadic(side) is not None) for side in (old, new))
            others = [new_size(minimum=0) for _ in range(least - max(len(first), len(last)))]
            return (*first, *others, any_axes()) if len(first) > len(last) else (any_axes(), *others, *last)
        return tuple(
            (a if a is b or self.widening else any_axes())
            if isinstance(a, Variadic) or isinstance(b, Variadic)
            else self._join_sizes(a, b)
            for a, b in zip(old, new, strict=True)
        )

    def _join_entries(self, old: Entries | None, new: Entries | None) -> Entries | None:
        if old is None:
            return None
        if new is None or old.keys() != new.keys():
            self.changed = self.lost = True
            return None
        joined = {key: item for key, value in new.items() if (item := self.join(old[key], value)) is not value}
        return new | joined if joined else new

    def _join_stores(self, old: Store, new: Store) -> Value:
        if (old, new) in self._pairs:
            return self._pairs[old, new]
        if isinstance(old, Instance) and isinstance(new, Instance) and not _alike(old, new):
            return self._give_up(old, new)
        is_list = isinstance(new, Series)
        if is_list and self._list_depth >= DEEPEST_LISTS:
            return self._give_up(old, new)
        self._list_depth += is_list
        self._pairs[old, new] = new  # stands in for the result along a cycle
        cells, differs = old.cells | new.cells, False
        for key in cells:
            value = new.cells.get(key, MISSING)
            cells[key] = self.join_cell(new, old.cells.get(key, MISSING), value)
            differs |= cells[key] is not value
        self._list_depth -= is_list
        # Two empty containers are there to be filled, each with its own.
        if differs or (not self.widening and isinstance(new, Container) and not cells[CONTENTS]):
            joined = self._pairs[old, new] = _blank_copy(new)
            joined.cells = cells
            if isinstance(joined, Container) and isinstance(old, Container) and isinstance(new, Container):
                joined.stand_for(old, new)
            self.blurred |= _is_array_or_layer(joined)
        return self._pairs[old, new]

    def _give_up(self, old: Value, new: Value) -> Unknown:
        self.changed = True
        self.lost |= isinstance(old, _STRUCTURED)
        if isinstance(new, Unknown):
            return new.offspring()
        return Unknown("it differs between the rounds of a loop" if self.widening else "it differs between paths")


def _may_be_missing(value: Value) -> bool:
    return value is MISSING or (type(value) is Unknown and value.unless_missing is not None)


def _tells(value: Value) -> bool:
    array = array_view(value)
    return array is not None and any(isinstance(size, Size) and not size.is_anonymous for size in array.dims)


def _is_array_or_layer(value: Value) -> bool:
    return isinstance(value, Array) or (isinstance(value, Instance) and bool(IS_LAYER.of(value.cls)))


def _shared_start(old: Dims, new: Dims) -> Dims:
    pairs = zip(old, new, strict=False)
    return tuple(
        size for size, _ in takewhile(lambda pair: pair[0] == pair[1] and not isinstance(pair[0], Variadic), pairs)
    )


def _alike(old: Instance, new: Instance) -> bool:
    # The members of an enum are told apart by identity, so no copy can stand for two of them.
    return old.cls is new.cls and "_name_" not in old.cells


def _blank_copy(store: Store) -> Store:
    if isinstance(store, Instance):
        return Instance(store.cls)
    if isinstance(store, Series):
        return Iterator() if isinstance(store, Iterator) else type(store)()
    return store.like(None) if isinstance(store, Dict) else Set(None)


def join_all(values: Sequence[Value]) -> Value:
    return reduce(Joiner().join, values) if values else Unknown("the sequence is empty")


def any_item(items: Items) -> Value:
    """What every one of the items is like."""
    values = [item.item if isinstance(item, Variadic) else item for item in items]
    values += [item.first for item in items if isinstance(item, Variadic) and item.first is not MISSING]
    return fresh_copy(join_all(values))


def concatenate(left: Items, right: Items) -> Items:
    """One sequence after the other, with at most one unknown stretch and a bounded length."""
    items = left + right
    start, stop = find_variadic(left), find_variadic(right)
    if start is not None and stop is not None:
        stop += len(left) + 1
    elif len(items) > MAX_ITEMS:
        start, stop = (0 if isinstance(items[0], Variadic) else 1), len(items) - (not isinstance(items[-1], Variadic))
    else:
        return items
    middle = items[start:stop]
    return (
        *items[:start],
        Variadic(any_item(middle), length(left) + length(right) - len(items) + len(middle)),
        *items[stop:],
    )
