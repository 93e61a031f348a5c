"""The program's own pytree classes."""

from __future__ import annotations

from collections.abc import Sequence

from mypy_jaxshape.interpreter import Run, native_class, rule
from mypy_jaxshape.libraries.jax.pytrees.nodes import Node, attribute_node, register
from mypy_jaxshape.libraries.jax.transforms.tracing import as_decorator, inside
from mypy_jaxshape.libraries.python.functions import PARTIAL
from mypy_jaxshape.libraries.python.records import field
from mypy_jaxshape.values import MISSING, Class, Instance, Items, Unknown, Unsure, Value


def _pair(run: Run, value: Value) -> tuple[Value, Value]:
    items = run.exact_items(value)
    if len(items) != 2:
        raise Unsure
    return items[0], items[1]


def _move_leaves(run: Run, function: Value, *args: Value) -> Value:
    """Transforms give a record any leaves, such as stacked or boolean ones, so no annotation speaks of these calls."""
    run.tracing.moving_leaves += 1
    try:
        return run.call(function, args, {})
    finally:
        run.tracing.moving_leaves -= 1


def _register(cls: Value, take_apart: Value, put_together: Value, *, keyed: bool) -> None:
    def flattener(run: Run, instance: Instance) -> Node:
        parts, static = _pair(run, _move_leaves(run, take_apart, instance))
        children = tuple(_pair(run, part)[1] if keyed else part for part in run.exact_items(parts))

        def rebuild(run: Run, children: Items) -> Value:
            with inside(run, staged=False):  # so that Python's own errors in there count as JAX's
                return _move_leaves(run, put_together, static, children)

        return Node(instance.cls.short_name, (MISSING,) * len(children), children, rebuild, static=static)

    if isinstance(cls, Class):
        register(cls, flattener)


@rule("jax.tree_util.register_pytree_node")
def register_node(
    run: Run, nodetype: Value, flatten_func: Value, unflatten_func: Value, flatten_with_keys_func: Value = None
) -> None:
    _register(nodetype, flatten_func, unflatten_func, keyed=False)


@rule("jax.tree_util.register_pytree_with_keys")
def register_with_keys(
    run: Run, nodetype: Value, flatten_with_keys: Value, unflatten_func: Value, flatten_func: Value = None
) -> None:
    _register(nodetype, flatten_with_keys, unflatten_func, keyed=True)


@rule("jax.tree_util.register_pytree_node_class")
def register_class(run: Run, cls: Value) -> Value:
    _register(cls, run.get_attribute(cls, "tree_flatten"), run.get_attribute(cls, "tree_unflatten"), keyed=False)
    return cls


@rule("jax.tree_util.register_pytree_with_keys_class")
def register_class_with_keys(run: Run, cls: Value) -> Value:
    _register(
        cls, run.get_attribute(cls, "tree_flatten_with_keys"), run.get_attribute(cls, "tree_unflatten"), keyed=True
    )
    return cls


def _constructed_node(instance: Instance, data_fields: Sequence[str]) -> Node:
    """JAX rebuilds a dataclass through its constructor, so what `__post_init__` derives is derived anew."""
    given = {name for name, spec in (instance.cls.all_fields() or {}).items() if spec.init}
    node, derived = attribute_node(instance, data_fields), instance.attributes().keys() - given - {*data_fields}

    def rebuild(run: Run, children: Items) -> Value:
        copy = node.rebuild(run, children)
        assert isinstance(copy, Instance)
        copy.cells.update((name, Unknown("__post_init__ runs again on a tree's copy")) for name in derived)
        return copy

    static = {name: instance.cells.get(name) for name in sorted(given - {*data_fields})}
    return node._replace(rebuild=rebuild, static=static)


@rule("jax.tree_util.register_dataclass")
def register_dataclass(
    run: Run, nodetype: Value = MISSING, data_fields: Value = None, meta_fields: Value = None, drop_fields: Value = ()
) -> Value:
    if nodetype is MISSING:
        return as_decorator(register_dataclass, data_fields=data_fields, meta_fields=meta_fields)
    if isinstance(nodetype, Class):
        if data_fields is None:
            fields = nodetype.all_fields() or {}
            names: Items = tuple(name for name, spec in fields.items() if spec.init and not spec.metadata.get("static"))
        else:
            names = run.iterate(data_fields)
        open_ = attribute_node if nodetype.lookup("__post_init__") is MISSING else _constructed_node
        register(nodetype, lambda run, instance: open_(instance, list(map(str, names))))
    return nodetype


@rule("jax.tree.static")
def static_field(run: Run, **options: Value) -> Value:
    made = field(run, **options)
    made.metadata = {**made.metadata, "static": True}
    return made


@rule("jax.tree_util.register_static")
def register_static(run: Run, cls: Value) -> Value:
    if isinstance(cls, Class):
        register(
            cls, lambda run, instance: Node(cls.short_name, (), (), lambda run, children: instance, static=instance)
        )
    return cls


TREE_PARTIAL = native_class("jax.tree_util.Partial", bases=(PARTIAL,))
register(TREE_PARTIAL, lambda run, instance: attribute_node(instance, ("args", "keywords")))
