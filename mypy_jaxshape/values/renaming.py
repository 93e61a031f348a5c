"""Two calls whose unknown sizes differ only in their symbols, so that what one has given holds for the other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from mypy_jaxshape.values.arrays import Array, any_axes
from mypy_jaxshape.values.sequences import Variadic
from mypy_jaxshape.values.sizes import Dim, Size, Symbol, base_symbols, lower_bound, new_size

UnknownAxis = Size | Variadic


def _size(axis: UnknownAxis) -> Dim:
    return axis.count if isinstance(axis, Variadic) else axis


def _is_free(symbol: Symbol) -> bool:
    """Whether nothing is known of it that could make an operation fail."""
    is_tested = symbol.facts is not None and any(answer is not None for answer in symbol.facts.cells.values())
    return not (is_tested or symbol.declarations or symbol.rests_on or symbol.setting)


def _another(axis: UnknownAxis) -> UnknownAxis:
    return any_axes() if isinstance(axis, Variadic) else new_size(minimum=0)


def _free_among(axes: Sequence[UnknownAxis]) -> set[UnknownAxis]:
    """Of two that share a symbol, neither is free: `n` and `n + 1` clash where two sizes of their own do not."""
    symbols = {axis: base_symbols(_size(axis)) for axis in axes}
    uses = Counter(symbol for own in symbols.values() for symbol in own)
    return {
        axis
        for axis, own in symbols.items()
        if own and all(uses[symbol] == 1 and _is_free(symbol) for symbol in own)
        if not (isinstance(axis, Variadic) and (axis.name or axis.at_most))
    }


class Renaming:
    def __init__(self, pairs: dict[UnknownAxis, UnknownAxis]) -> None:
        self._pairs = pairs

    def apply(self, copy: Array) -> Array:
        """In place, to an array that the program has not seen yet."""
        copy.dims = tuple([axis if isinstance(axis, int) else self._counterpart(axis) for axis in copy.dims])
        return copy

    def _counterpart(self, axis: UnknownAxis) -> UnknownAxis:
        """One that the first call has computed is not known in the second."""
        if axis not in self._pairs and any(map(_is_free, base_symbols(_size(axis)))):
            self._pairs[axis] = _another(axis)
        return self._pairs.get(axis, axis)


class UnknownAxes:
    """Those of a call's arguments. Only two of one `pattern` can be compared."""

    def __init__(self, arrays: Iterable[Array]) -> None:
        axes = [axis for array in arrays for axis in array.dims if not isinstance(axis, int)]
        numbers: dict[UnknownAxis, int] = {}
        self.pattern = tuple([(isinstance(axis, Size), numbers.setdefault(axis, len(numbers))) for axis in axes])
        self.distinct = tuple(numbers)
        self._free = _free_among(self.distinct)  # judged now, as the call may learn more of them

    def renaming_to(self, other: UnknownAxes) -> Renaming | None:
        """None if more is known of either side than of the other."""
        pairs = dict(zip(self.distinct, other.distinct, strict=True))
        for old, new in pairs.items():
            is_as_large = (lower_bound(_size(new)) or 0) >= (lower_bound(_size(old)) or 0)
            if old != new and not (old in self._free and new in other._free and is_as_large):
                return None
        return Renaming(pairs)

    def widening(self, earlier: UnknownAxes) -> Renaming:
        """It frees each axis that has changed."""
        pairs = zip(earlier.distinct, self.distinct, strict=True)
        return Renaming({new: new if old == new else _another(new) for old, new in pairs})
