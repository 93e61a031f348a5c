"""Matching values against hints, and making the values that hints describe."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, cast

from mypy_jaxshape.annotations.grammar import Axis
from mypy_jaxshape.annotations.hints import (
    ANYTHING,
    ArrayHint,
    ClassHint,
    Hint,
    ItemsHint,
    KeysHint,
    TreeHint,
    TupleHint,
    UnionHint,
    ValuesHint,
)
from mypy_jaxshape.values import (
    Array,
    Code,
    Declaration,
    Dict,
    Dim,
    Dims,
    Grounds,
    Keyed,
    List,
    Series,
    Size,
    Unknown,
    Value,
    Variadic,
    any_axes,
    array_view,
    category,
    differ,
    dtypes_differ,
    find_variadic,
    is_anonymous,
    name_if_anonymous,
    new_size,
    scalar_type,
    sharper,
    show,
    split_items,
    unless_none,
)

_ARITHMETIC: dict[type[ast.operator], Callable[[Dim, Dim], Dim]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_SCALAR_KINDS: dict[type | None, str] = {bool: "b", int: "ui", float: "f", complex: "c"}


class Mismatch(NamedTuple):
    """Why `value`, found at `path` in what was matched, does not fit `hint`."""

    code: Code
    value: Value
    hint: Hint
    reason: str
    path: str = ""
    is_of_rank: bool = False
    other: str = ""  # the owner that gave the name another size
    is_of_field: bool = False  # the wanted size is that of an attribute


class Context(Protocol):
    """What matching needs from the interpreter."""

    def field(self, node: ast.expr) -> Value:
        """The value of an expression that a shape string has in braces."""

    def leaves(self, tree: Value) -> Sequence[tuple[str, Value]]:
        """The leaves that are known, with their paths."""

    def difference(self, left: Value, right: Value) -> str | None:
        """Where the structures of two trees provably differ."""


class Bindings:
    """What the names in one signature stand for, and which argument said so."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.sizes: dict[str, tuple[Dim, str]] = {}
        self.shapes: dict[str, tuple[Dims, str, bool]] = {}  # the bool: it may yet broadcast to more
        self.trees: dict[str, tuple[Value, str]] = {}
        self.declared: set[Dim] = set()  # the sizes that were made for its names
        self._owner = ""
        self._leaf = ""
        self._hint: Hint = ANYTHING
        self._value: Value = None

    def copy(self) -> Bindings:
        twin = Bindings(self.context)
        twin.sizes, twin.shapes, twin.trees = dict(self.sizes), dict(self.shapes), dict(self.trees)
        return twin

    def match(self, hint: Hint, value: Value, owner: str) -> Mismatch | None:
        """Bind the hint's names from the value that `owner` names, or say why it cannot fit."""
        self._owner = owner
        return self._match(hint, value)

    def _match(self, hint: Hint, value: Value) -> Mismatch | None:
        if isinstance(value, Unknown) and isinstance(hint, ArrayHint) and unless_none(value) is value:
            value = view if (view := array_view(value)) and view.dims else value
        if not hint.shaped or isinstance(value, Unknown):
            return None
        if isinstance(hint, ArrayHint):
            return self._match_array(hint, value)
        if isinstance(hint, UnionHint):
            return self._match_union(hint, value)
        if isinstance(hint, TreeHint):
            return self._match_tree(hint, value)
        items = value if isinstance(value, tuple) else value.exact if isinstance(value, List) else None
        if isinstance(hint, TupleHint) and items is not None:
            if len(items) != len(hint.parts):
                return Mismatch(Code.TREE, value, hint, f"it has {len(items)} items, not {len(hint.parts)}")
            return self._match_all([(f"[{i}]", hint.parts[i], item) for i, item in enumerate(items)])
        if isinstance(hint, TupleHint) and isinstance(value, Array):
            return Mismatch(Code.TREE, value, hint, f"it is one array, not {len(hint.parts)} items")
        if isinstance(hint, ItemsHint) and items is not None:
            return self._match_all([(f"[{i}]", hint.parts[0], item) for i, item in enumerate(items)])
        if isinstance(hint, KeysHint) and isinstance(value, Dict) and value.entries:
            given = [(key, part) for key, part in zip(hint.keys, hint.parts, strict=True) if key in value.entries]
            return self._match_all([(f"[{key!r}]", part, value.entries[key]) for key, part in given])
        if isinstance(hint, ValuesHint) and isinstance(value, Dict) and value.entries:
            return self._match_all([(f"[{show(key)}]", hint.parts[0], v) for key, v in value.entries.items()])
        return None

    def _match_all(self, parts: Sequence[tuple[str, Hint, Value]]) -> Mismatch | None:
        for path, hint, value in parts:
            if mismatch := self._match(hint, value):
                return mismatch._replace(path=path + mismatch.path)
        return None

    def _match_union(self, hint: UnionHint, value: Value) -> Mismatch | None:
        if not isinstance(value, Array) and not all(part.shaped for part in hint.parts):
            return None
        before = self.sizes, self.shapes, self.trees
        mismatches, fitting = [], []
        for part in hint.parts:
            self.sizes, self.shapes, self.trees = dict(before[0]), dict(before[1]), dict(before[2])
            if mismatch := self._match(part, value):
                mismatches.append(mismatch)
            elif not _excludes(part, value):
                fitting.append((self.sizes, self.shapes, self.trees))
        self.sizes, self.shapes, self.trees = fitting[0] if len(fitting) == 1 else before
        if fitting or not mismatches:
            return None
        return next((found for found in mismatches if found.code is Code.SHAPE), mismatches[0])

    def _match_tree(self, hint: TreeHint, value: Value) -> Mismatch | None:
        name = hint.structure
        # Another type of leaf may be a tree itself, which then is not taken apart.
        if name and name.isidentifier() and not _may_be_a_node(hint.parts[0]):
            first, owner = self.trees.setdefault(name, (value, self._owner))
            if first is not value and (difference := self.context.difference(first, value)):
                reason = f'{difference}, so its structure is not "{name}" of {owner}'
                return Mismatch(Code.TREE, value, hint, reason, other=owner)
        leaf_hint = hint.parts[0]
        if not isinstance(leaf_hint, (ArrayHint, UnionHint)):
            return None
        for index, (path, leaf) in enumerate(self.context.leaves(value)):
            self._leaf = f" of leaf {index} of {name}"
            if mismatch := self._match(leaf_hint, leaf):
                return mismatch._replace(path=path)
        return None

    def _match_array(self, hint: ArrayHint, value: Value) -> Mismatch | None:
        scalar = scalar_type(value)
        if isinstance(value, Array):
            dims, dtype = value.dims, value.dtype
        elif scalar in _SCALAR_KINDS:
            # Annotations in the wild take a Python number for a 0-d array, and an int for a float.
            dims, dtype = (), category(_SCALAR_KINDS[scalar] + ("f" if scalar is int else ""))
        elif scalar is str or (isinstance(value, (tuple, Series, Keyed)) and not hint.scalars):
            return Mismatch(Code.TREE, value, hint, "it is not an array")
        else:
            return None
        if dtypes_differ(dtype, hint.dtype):
            return Mismatch(Code.DTYPE, value, hint, f"its dtype is {dtype}, not {hint.dtype}")
        self._hint, self._value = hint, value
        return self._match_axes(hint.axes or (), dims)

    def _misfit(self, reason: str, other: str = "") -> Mismatch:
        return Mismatch(Code.SHAPE, self._value, self._hint, reason, other=other)

    def _match_axes(self, axes: tuple[Axis, ...], dims: Dims) -> Mismatch | None:
        star = next((i for i, axis in enumerate(axes) if axis.variadic), None)
        needed, gap = len(axes) - (star is not None), find_variadic(dims)
        present = len(dims) - (gap is not None)
        if (gap is None and present < needed) or (star is None and present > needed):
            least, wanted = "at least " * (gap is not None), "at least " * (star is not None)
            reason = f"it has {least}{present} {'axis' if present == 1 else 'axes'}, not {wanted}{needed}"
            return self._misfit(reason)._replace(is_of_rank=True)
        head, _, tail = split_items(dims)
        front = min(len(head), len(axes) if star is None else star)
        back = min(len(dims) if gap is None else len(tail), len(axes) - (front if star is None else star + 1))
        for index in (*range(front), *range(-back, 0)):
            if found := self._match_axis(axes[index], cast(Dim, dims[index])):
                return found._replace(reason=f"axis {index % len(dims) if gap is None else index} {found.reason}")
        if star is not None and front + back == needed:
            return self._match_variadic(axes[star], dims[front : len(dims) - back])
        return None

    def _match_axis(self, axis: Axis, size: Dim) -> Mismatch | None:
        if axis.broadcasts and not (isinstance(size, int) and size != 1):
            return None
        if axis.name is not None:
            key = axis.name + self._leaf * axis.per_leaf
            bound, owner = self.sizes.setdefault(key, (size, self._owner))
            if differ(bound, size):
                if str(bound) == axis.name:
                    return self._misfit(f'is {size}, not the "{axis.name}" that is in {owner}', owner)
                return self._misfit(f'is {size}, but "{axis.name}" is {bound} in {owner}', owner)
            if sharper(bound, size) is not bound:
                self.sizes[key] = size, self._owner
            return None
        wanted = self._evaluate(axis.formula) if axis.formula else axis.size
        if wanted is None or not differ(wanted, size):
            return None
        if axis.formula is None:
            return self._misfit(f"is {size}, not {wanted}")
        is_of_field = any(isinstance(node, ast.Attribute) for node in ast.walk(axis.formula))
        return self._misfit(f'is {size}, but "{axis.text}" is {wanted}')._replace(is_of_field=is_of_field)

    def _match_variadic(self, axis: Axis, dims: Dims) -> Mismatch | None:
        if not axis.name:
            return None
        key = axis.name + self._leaf * axis.per_leaf
        bound, owner, flexible = self.shapes.setdefault(key, (dims, self._owner, axis.broadcasts))
        merged = _merge_shapes(bound, flexible, dims, axis.broadcasts)
        if merged is None:
            return self._misfit(
                f'its "*{axis.name}" axes are {list(dims)}, but they are {list(bound)} in {owner}', owner
            )
        self.shapes[key] = merged, owner, flexible and axis.broadcasts
        return None

    def _evaluate(self, node: ast.expr) -> Dim | None:
        if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
            left, right = self._evaluate(node.left), self._evaluate(node.right)
            if left is None or right is None or (right == 0 and isinstance(node.op, (ast.FloorDiv, ast.Mod))):
                return None
            return _ARITHMETIC[type(node.op)](left, right)
        if isinstance(node, ast.Name):
            return self.sizes[node.id][0] if node.id in self.sizes else None
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in ("min", "max"):
            sizes = [size for size in map(self._evaluate, node.args) if isinstance(size, int)]
            return (min if node.func.id == "min" else max)(sizes) if len(sizes) == len(node.args) > 0 else None
        value = self.context.field(node.elts[0]) if isinstance(node, ast.Set) else getattr(node, "value", None)
        value = value.if_integer if isinstance(value, Unknown) else value  # if it was used as one
        return value if isinstance(value, (int, Size)) else None

    def name_sizes(self) -> None:
        """Where a name stands for a size of which nothing is known, the name says more."""
        for name, (size, owner) in self.sizes.items():
            name_if_anonymous(size, name)
            if is_anonymous(size):
                self.sizes[name] = new_size(name, minimum=1), owner

    def make_array(self, hint: ArrayHint, owner: str, grounds: Grounds, declaration: Declaration | None) -> Array:
        """An array as the hint describes it. Names that are still free get new symbols."""
        dims: list[Dim | Variadic] = []
        for axis in hint.axes if hint.axes is not None else [Axis("...", variadic=True)]:
            # A parameter's broadcastable axis may be 1, whatever its name stands for.
            name = None if axis.per_leaf or axis.broadcasts else axis.name
            if axis.variadic:
                fresh = (any_axes(name),)
                dims.extend(self.shapes.setdefault(name, (fresh, owner, False))[0] if name else fresh)
            elif name:
                dims.append(self._named(name, owner, grounds, declaration))
            else:
                size = self._evaluate(axis.formula) if axis.formula else axis.size
                dims.append(new_size(minimum=0) if size is None or axis.broadcasts else size)
        array = Array(tuple(dims), hint.dtype, kind=hint.kind)
        array.rests_on = grounds if hint.shaped else ()
        return array

    def _named(self, name: str, owner: str, grounds: Grounds, declaration: Declaration | None) -> Dim:
        if name not in self.sizes:
            self.sizes[name] = new_size(name, minimum=1), owner
            self.declared.add(self.sizes[name][0])
        size = self.sizes[name][0]
        # A size that an argument has brought along may well be another of the names.
        if size in self.declared and isinstance(size, Size) and (symbol := size.symbol):
            symbol.rests_on = symbol.rests_on or grounds
            symbol.declarations += (declaration,) if declaration and declaration not in symbol.declarations else ()
        return size


def _may_be_a_node(leaf: Hint) -> bool:
    if isinstance(leaf, UnionHint):
        return any(map(_may_be_a_node, leaf.parts))
    if isinstance(leaf, ClassHint):
        return leaf.cls is None or not (leaf.cls.array_kind is not None or leaf.cls.real in _SCALAR_KINDS)
    return isinstance(leaf, (TupleHint, ItemsHint, ValuesHint, KeysHint))


def _excludes(hint: Hint, value: Value) -> bool:
    """Whether a part of a union that has no shape, such as `None` or `float`, cannot stand for this array."""
    if not isinstance(hint, ClassHint):
        return isinstance(hint, (ItemsHint, TupleHint, ValuesHint)) and isinstance(value, Array)
    if hint.cls is None:
        return True
    is_number = hint.cls.name in ("builtins.float", "builtins.int", "builtins.bool")
    return is_number and isinstance(value, Array) and value.ranked and value.ndim > 0


def _merge_shapes(left: Dims, left_flexible: bool, right: Dims, right_flexible: bool) -> Dims | None:
    """The shape that both sides describe, where a flexible side may broadcast up to the other."""
    if left == right:
        return left
    if find_variadic(left) is not None or find_variadic(right) is not None:
        if left_flexible and right_flexible:
            return (any_axes(),)
        return right if left_flexible or (find_variadic(right) is None and not right_flexible) else left
    rank = max(len(left), len(right))
    if (len(left) < rank and not left_flexible) or (len(right) < rank and not right_flexible):
        return None
    merged = []
    padded = (cast(tuple[Dim, ...], (1,) * (rank - len(side)) + side) for side in (left, right))
    for a, b in zip(*padded, strict=True):
        if (left_flexible and a == 1) or (right_flexible and b == 1):
            merged.append(b if left_flexible and a == 1 else a)
        elif differ(a, b):
            return None
        else:
            merged.append(sharper(a, b))
    return tuple(merged)
