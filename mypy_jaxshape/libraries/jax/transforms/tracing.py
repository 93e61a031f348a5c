"""What all transforms share: values on their way in and out, and comparing the types of two trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.libraries.arrays.checks.derivatives import live_derivative, marked
from mypy_jaxshape.libraries.arrays.core.inputs import scalar_array
from mypy_jaxshape.libraries.arrays.core.promotion import canonical
from mypy_jaxshape.libraries.jax.pytrees.differences import difference
from mypy_jaxshape.libraries.jax.pytrees.flattening import Tree, flatten, forgotten
from mypy_jaxshape.values import (
    MISSING,
    Array,
    Code,
    Dict,
    Dims,
    Failure,
    Instance,
    Kind,
    List,
    OpenTuple,
    Rule,
    Trait,
    Unknown,
    Unsure,
    Value,
    Variadic,
    differ,
    dtypes_differ,
    find_variadic,
    show,
    tag_clash,
    tag_of,
)
from mypy_jaxshape.values.arrays import lineage_of
from mypy_jaxshape.values.placement import Placed

Seeing = Callable[[Array, Kind], Array]
STATIC_REPAIR = "mark that argument static (static_argnums= or static_argnames=), or close over it"
# What to do about the non-arrays inside an instance, and about those that are its own fields.
NON_ARRAY_ADVICE = Trait[str]()
FIELD_ADVICE = Trait[str]()


def tracer_kind(run: Run) -> Kind:
    return Kind.JAX if run.tracing.eager else Kind.TRACED


def inside(run: Run, *, staged: bool) -> AbstractContextManager[None]:
    """Within a transform. In a `staged` one, such as jit or scan, every JAX result is a tracer."""
    return run.tracing.transform(staged, (None if run.tracing.eager else True) if staged else run.tracing.staging)


def as_array(run: Run, leaf: Value) -> Array | None:
    """The array that JAX takes a leaf for."""
    if type(leaf) is Array:
        dtype = canonical(leaf.dtype, run.tracing.x64)
        return leaf.with_dtype(dtype) if dtype is not leaf.dtype and leaf.kind in (Kind.NUMPY, Kind.ANY) else leaf
    if isinstance(leaf, Instance) and leaf.cls.lookup("__jax_array__") is not MISSING:
        leaf = run.call_method(leaf, "__jax_array__")
        return as_array(run, leaf) or Array()
    if isinstance(leaf, Instance) and all(
        name in leaf.cells or leaf.cls.lookup(name) is not MISSING for name in ("shape", "dtype")
    ):
        return Array()  # eval_shape and its kin take whatever has both
    return scalar_array(leaf, run.tracing.x64)


def leaf_array(run: Run, tree: Tree, leaf: Tree, role: str, repair: str = "") -> Array:
    """A leaf that must be an array. `role` says what the tree is, as in "an argument of jit"."""
    array = as_array(run, leaf.value)
    if array is not None:
        return array
    path = tree.path_of(leaf)
    message = f"{{0.name}} has {show(leaf.value, depth=0)} at {path}" if path else "{0} is not an array"
    advice = repair if "eqx.if_array" in repair else _advice(tree, leaf) or repair
    if isinstance(leaf.value, Instance) and any(isinstance(part, Array) for part in leaf.value.cells.values()):
        how = "register_pytree_node_class" if leaf.value.cls.all_fields() is None else "register_dataclass"
        advice = f'"{leaf.value.cls.short_name}" is no pytree: make it a NamedTuple, or use jax.tree_util.{how}'
    raise Failure(
        Code.TRACE, f"{message}, but {role} may hold only arrays", tree.value, repair=advice, raises="TypeError"
    )


def _advice(tree: Tree, leaf: Tree) -> str:
    if tree is leaf or not any(other is leaf for other in tree.leaves()):
        return ""
    own = NON_ARRAY_ADVICE.of(tree.value.cls) if isinstance(tree.value, Instance) else None
    if isinstance(tree.value, Instance) and any(child is leaf for child in tree.children):
        own = own or FIELD_ADVICE.of(tree.value.cls)
    return own or next((advice for child in tree.children if (advice := _advice(child, leaf))), "")


def convert(
    run: Run, value: Value, change: Callable[[Array], Value], role: str, repair: str = "", *, keeps_vague: bool = True
) -> Value:
    """A copy of a tree of arrays with each one changed. What is vague may be kept only if shapes stay the same."""
    tree = value if isinstance(value, Tree) else flatten(run, value)

    def converted(leaf: Tree) -> Value:
        if leaf.vague:
            return leaf.value if keeps_vague else forgotten(leaf.value)
        return change(leaf_array(run, tree, leaf, role, repair))

    return tree.rebuild(run, converted)


def seen_as(array: Array, kind: Kind, dims: Dims | None = None) -> Array:
    """An array on the other side of a transform."""
    seen = (array if dims is None else array.with_dims(dims)).with_kind(kind)
    if dims is None:
        seen.lineage = lineage_of(array)
    elif len(dims) < len(array.dims) and (whole := lineage_of(array)):
        seen.lineage = whole.child(("each", dims))
    return marked(seen, live_derivative(array)) if array.derivative else seen


def with_kind(run: Run, tree: Tree, kind: Kind, see: Seeing = seen_as) -> Value:
    """A copy in which the arrays are of this kind, and other leaves are as they were."""

    def changed(leaf: Tree) -> Value:
        array = as_array(run, leaf.value) if isinstance(leaf.value, Array) else None
        return see(array, kind) if array else _vague_as(run, leaf.value, kind) if leaf.vague else leaf.value

    return tree.rebuild(run, changed)


def _vague_as(run: Run, value: Value, kind: Kind) -> Value:
    """What cannot be taken apart is passed on, but the arrays in it do not stay tracers outside a transform."""
    if kind is Kind.TRACED or not _holds_tracers(value):
        return value

    def changed(part: Value) -> Value:
        return (
            Variadic(changed(part.item), part.count)
            if isinstance(part, Variadic)
            else with_kind(run, flatten(run, part), kind)
        )

    if isinstance(value, (List, OpenTuple)):
        return type(value)(tuple(map(changed, value.items)))
    if not isinstance(value, Unknown):
        return forgotten(value)
    twin = value.twin()
    twin.unless_none = changed(value.unless_none)
    return twin


def _holds_tracers(value: Value, depth: int = 4) -> bool:
    if isinstance(value, Array):
        return value.kind is Kind.TRACED
    parts: Iterable[Value] = value if isinstance(value, tuple) else ()
    if isinstance(value, (List, OpenTuple)):
        parts = [item.item if isinstance(item, Variadic) else item for item in value.items]
    elif isinstance(value, Instance):
        parts = value.attributes().values()
    elif isinstance(value, Dict):
        parts = (value.entries or {}).values()
    elif isinstance(value, Unknown):
        parts = [value.unless_none]
    return depth > 0 and any(_holds_tracers(part, depth - 1) for part in parts)


def trace(run: Run, value: Value, role: str, repair: str = "") -> Value:
    """What a staged function sees of an argument."""
    kind = tracer_kind(run)
    return convert(run, value, lambda array: seen_as(array, kind), role, repair)


def result_kind(run: Run) -> Kind:
    """Of what a transform gives back. Under an outer vmap or grad, it may still be traced."""
    return (
        Kind.TRACED
        if run.tracing.staging
        else Kind.JAX
        if run.tracing.staging is None or run.tracing.depth
        else Kind.CONCRETE
    )


def untrace(run: Run, value: Value, role: str, repair: str = "", see: Seeing = seen_as) -> Value:
    """What the caller of a transform sees of a result."""
    kind, tree = result_kind(run), value if isinstance(value, Tree) else flatten(run, value)

    def outside(leaf: Tree) -> Value:
        if leaf.vague:
            return _vague_as(run, leaf.value, kind)
        return see(leaf_array(run, tree, leaf, role, repair), kind)

    return tree.rebuild(run, outside)


def dims_differ(left: Dims, right: Dims) -> bool:
    """Whether two shapes provably cannot be the same."""
    gaps = find_variadic(left), find_variadic(right)
    for own, gap, other, other_gap in ((left, gaps[0], right, gaps[1]), (right, gaps[1], left, gaps[0])):
        if gap is None and len(own) < len(other) - (other_gap is not None):
            return True
    for pairs in (zip(left, right, strict=False), zip(reversed(left), reversed(right), strict=False)):
        for a, b in pairs:
            if isinstance(a, Variadic) or isinstance(b, Variadic):
                break
            if differ(a, b):
                return True
    return False


def array_pairs(run: Run, left: Tree, right: Tree) -> Iterator[tuple[Tree, Array, Array]]:
    """The leaves that two trees of one structure both know, each with its place in `left`."""
    if left.node and right.node:
        for ours, theirs in zip(left.children, right.children, strict=False):
            yield from array_pairs(run, ours, theirs)
    elif (a := as_array(run, left.value)) and (b := as_array(run, right.value)):
        yield left, a, b


def type_difference(run: Run, left: Tree, right: Tree, names: tuple[str, str], *, dtypes: bool = True) -> str | None:
    """The first place where two trees certainly differ in structure, shape or dtype, in words."""
    if found := difference(left, right):
        return found.describe(*names)
    for leaf, a, b in array_pairs(run, left, right):
        are_unlike = dims_differ(a.dims, b.dims) or (dtypes and dtypes_differ(a.dtype, b.dtype))
        if sides := (a, b) if are_unlike else a.tags and dtypes and tag_clash(a.tags, b.tags):
            path = left.path_of(leaf)
            return f"{f'at {path}, ' if path else ''}{names[0]} has {sides[0]} where {names[1]} has {sides[1]}"
    return None


def blame_placement(run: Run, failure: Failure, left: Tree, right: Tree) -> Failure:
    """Where two trees differ only in how an array is sharded."""
    for _, a, b in (
        array_pairs(run, left, right) if run.tracing.follows_shardings and not difference(left, right) else ()
    ):
        if (tag := tag_of(a.tags, Placed)) and not dims_differ(a.dims, b.dims) and tag_clash((tag,), b.tags):
            failure.code, failure.repair = Code.SHARDING, tag.repair
    return failure


def transformed(name: str, function: Value, call: Callable[..., Value]) -> Rule:
    """What a transform makes of `function`: a callable that runs `call(run, *args, **kwargs)`."""
    return Rule(name, call, binds=True, wraps=function)


def as_decorator(transform: Callable[..., Value], **options: Value) -> Value:
    """A transform that was given only its options."""
    return Rule("decorator", lambda run, function: transform(run, function, **options))


def list_as_tuple(value: Value) -> Value:
    """An option such as `in_axes`, in which a list at the top stands for a tuple."""
    return value.exact if isinstance(value, List) and value.exact is not None else value


def positions(run: Run, value: Value) -> list[int]:
    """An `argnums`: one integer or several."""
    items = () if value is None else (value,) if isinstance(value, int) else run.exact_items(value)
    known = [item for item in items if isinstance(item, int)]
    if len(known) < len(items):
        raise Unsure
    return known
