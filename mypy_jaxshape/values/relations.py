"""How two sizes relate on the current path. Its facts are cells of the symbols, so the heap undoes them."""

from __future__ import annotations

from math import gcd, inf

from mypy_jaxshape.values.heap import Facts, Heap
from mypy_jaxshape.values.sizes import CONSTANT, Comparison, Dim, Size, Symbol, bare, base_symbols, lower_bound, product

_MOST_FACTS = 32  # of one symbol
_LONGEST_CHAIN = 8  # of equalities


def record(heap: Heap, comparison: Comparison, answer: bool | None) -> None:
    """None means that the program has asked, but that what it learnt is not known."""
    for symbol in base_symbols(comparison.gap):
        facts = symbol.facts = symbol.facts or Facts()
        if len(facts.cells) < _MOST_FACTS or comparison in facts.cells:
            heap.write(facts, comparison, answer)


def _facts_about(size: Size) -> dict[Comparison, bool | None]:
    return {fact: answer for one in base_symbols(size) if one.facts for fact, answer in one.facts.cells.items()}


def _solved(gap: Size) -> tuple[Symbol, Dim] | None:
    """The least telling symbol that `gap == 0` fixes, with its value."""
    lone = [(Size({monomial: 1}).symbol, factor) for monomial, factor in gap.terms.items() if abs(factor) == 1]
    solutions = [(symbol, bare(symbol) - gap * factor) for symbol, factor in lone if symbol and not symbol.recipe]
    usable = [(symbol, value) for symbol, value in solutions if symbol not in base_symbols(value)]
    return min(usable, key=lambda pair: (pair[0].name is not None, pair[0].setting), default=None)


def _equal_of(symbol: Symbol) -> Dim:
    for (gap, is_equality), answer in symbol.facts.cells.items() if symbol.facts else ():
        if is_equality and answer and (solution := _solved(gap)) and solution[0] is symbol:
            return solution[1]
    return bare(symbol)


def resolved(size: Dim) -> Dim:
    """The size, with what the path has found its symbols to equal."""
    for _ in range(_LONGEST_CHAIN):
        if isinstance(size, int) or not any(symbol.facts and symbol.facts.cells for symbol in size.symbols):
            break
        before: Size = size
        size = 0
        for monomial, factor in before.terms.items():
            size += factor * product(_equal_of(symbol) for symbol, power in monomial for _ in range(power))
        if size == before:
            break
    return size


def _interval(size: Size) -> tuple[float, float, set[int]]:
    """Its least and its greatest value, and those between that it does not have."""
    least, most = lower_bound(size), lower_bound(-size)
    low, high, excluded = -inf if least is None else least, inf if most is None else -most, set()
    for (gap, is_equality), answer in _facts_about(size).items():
        for sign in (1, -1) if answer is not None else ():
            if not isinstance(offset := size - gap * sign, int):
                continue
            if is_equality and not answer:
                excluded.add(offset)
                continue
            if is_equality or answer == (sign > 0):
                low = max(low, offset + (not answer))
            if is_equality or answer != (sign > 0):
                high = min(high, offset - (not answer))
    while low in excluded:
        low += 1
    while high in excluded:
        high -= 1
    return low, high, excluded


def decide(gap: Dim, is_equality: bool) -> bool | None:
    """The answer of a `Comparison`, if the path has one."""
    gap = resolved(gap)
    low, high, excluded = (gap, gap, set()) if isinstance(gap, int) else _interval(gap)
    if not is_equality:
        return True if low >= 0 else False if high < 0 else None
    if isinstance(gap, Size) and gap.terms.get(CONSTANT, 0) % gcd(*(n for term, n in gap.terms.items() if term)):
        return False  # as `2 * n == 1` is
    return True if low == high == 0 else False if low > 0 or high < 0 or 0 in excluded else None


def are_related(size: Size) -> bool:
    """Whether the path has compared its symbols with each other, or one of them in a way that is not followed."""
    own = set(base_symbols(size))
    for (gap, _), answer in _facts_about(size).items():
        compared = set(base_symbols(gap))
        if len(compared & own) > 1 or (answer is None and compared <= own):
            return True
    return False


def differ(left: Dim, right: Dim) -> bool:
    """Whether two sizes provably cannot be equal."""
    if isinstance(left, int) and isinstance(right, int):
        return left != right
    left, right = resolved(left), resolved(right)
    gap = left - right
    if isinstance(gap, int):
        return gap != 0
    if isinstance(left, int) or isinstance(right, int):
        return False
    if _is_fraction(left, right) or _is_fraction(right, left):
        return True
    if len(gap.terms) == 1 and left.terms.keys() == right.terms.keys() == gap.terms.keys():
        return True  # different multiples of one size, such as 2*n and n
    is_plain = bool(left.symbol and right.symbol) or len({factor > 0 for factor in gap.terms.values()}) == 1
    return is_plain and _are_independent(gap)


def _are_independent(size: Size) -> bool:
    """Code must work for any values of the names that one signature declares, unless it has tested them."""
    first, *others = size.symbols
    shared = (one for one in first.declarations if all(one in other.declarations for other in others))
    return any(declaration.in_force() for declaration in shared) and not are_related(size)


def _is_fraction(part: Size, whole: Size) -> bool:
    """`n // 2` and `n`"""
    recipe = part.symbol.recipe if part.symbol else None
    return recipe is not None and recipe[:2] == ("//", whole) and isinstance(recipe[2], int) and recipe[2] > 1
