"""`eqx.Module`: a frozen dataclass that is a pytree of its fields."""

from __future__ import annotations

from mypy_jaxshape.interpreter import Function, Run, explains, method, native_class, rule
from mypy_jaxshape.interpreter.evaluation.attributes import set_plain_attribute
from mypy_jaxshape.interpreter.source.traits import BUILDS_ITSELF, CALLS
from mypy_jaxshape.libraries.arrays.core.static import STATIC_ADVICE
from mypy_jaxshape.libraries.jax.pytrees.nodes import METHODS_ARE_TREES, Node, attribute_node, register
from mypy_jaxshape.libraries.jax.transforms.tracing import NON_ARRAY_ADVICE
from mypy_jaxshape.libraries.like_layers import call_layer
from mypy_jaxshape.libraries.python import records
from mypy_jaxshape.libraries.python.functions import KEEP, PARTIAL
from mypy_jaxshape.values import (
    IS_LAYER,
    MISSING,
    Array,
    Cause,
    Class,
    Code,
    Failure,
    Instance,
    Keywords,
    Unknown,
    Unsure,
    Value,
    scalar_type,
    show,
)

MODULE = native_class("equinox.Module", complete=True)
MODULE.frozen = True
for _trait in (METHODS_ARE_TREES, BUILDS_ITSELF, IS_LAYER):
    _trait.give(MODULE, True)
CALLS.give(MODULE, call_layer)
STATIC_ADVICE.give(MODULE, "declare that field with eqx.field(static=True), or use eqx.filter_jit in place of jax.jit")
NON_ARRAY_ADVICE.give(
    MODULE,
    "an Equinox model holds more than arrays: use the eqx.filter_* transforms, "
    "or pass eqx.filter(model, eqx.is_array) and eqx.combine it afterwards",
)
_BUILDING = ".building"


@rule("equinox.field")
def field(run: Run, *, converter: Value = None, static: Value = False, **options: Value) -> Value:
    made = records.field(run, **options)
    made.metadata = {**made.metadata, "static": static is not False, "converter": converter}
    return made


rule("equinox.static_field")(lambda run, **options: field(run, **options | {"static": True}))


@method(MODULE, "__define__", forwards=True)
def _define(run: Run, cls: Class, /, **options: Value) -> None:
    records.collect_fields(cls, keyword_only=options.get("kw_only") is True)
    if not isinstance(cls.lookup("__init__"), Function):
        cls.cells["__init__"] = records.GENERATED_INIT


def _has_own_new(cls: Class) -> bool:
    return cls.lookup("__new__") is not cls.mro[-1].lookup("__new__")


@method(MODULE, "__construct__", forwards=True)
def _construct(run: Run, cls: Class, /, *args: Value, **kwargs: Value) -> Value:
    if cls.vague or _has_own_new(cls):
        return run.construct(cls, args, kwargs)
    module = Instance(cls, {_BUILDING: True})
    init = cls.lookup("__init__")
    if isinstance(init, Function) and init.scope.source.is_stub:
        return run.construct(cls, args, kwargs)
    run.call(init, [module, *args], kwargs)
    for name, spec in (cls.all_fields() or {}).items():
        if spec.metadata.get("only_for_init") or module.is_open:
            continue
        value = module.cells.get(name, cls.lookup(name))
        if value is MISSING:
            raise Failure(
                Code.CALL,
                f'"{cls.short_name}" declares the field "{name}", but its __init__ does not set it',
                raises="TypeError",
            )
        if name not in module.cells and spec.default is MISSING:
            value = run.unknown("a class attribute stands in for the field")
        converter = spec.metadata.get("converter")
        run.heap.write(module, name, value if converter is None else run.call(converter, [value], {}))
    run.heap.write(module, _BUILDING, MISSING)
    if init is not records.GENERATED_INIT:
        run.check_fields(module)
    for base in cls.mro:
        if "__check_init__" in base.cells:
            run.call(base.cells["__check_init__"], [module], {})
    return module


@method(MODULE, "__setattr__")
def _assign(run: Run, module: Instance, name: str, value: Value) -> None:
    cls = module.cls
    # It is not known when a module that its class makes by itself is complete.
    if not module.is_open and not name.startswith("__") and not _has_own_new(cls):
        if _BUILDING not in module.cells:
            message = f'{{0.name}} is an Equinox module, so its "{name}" cannot be assigned to'
            raise Failure(
                Code.CALL, message, module, repair="make a changed copy with eqx.tree_at", raises="FrozenInstanceError"
            )
        if name not in (cls.all_fields() or ()):
            message = f'"{name}" is not a field of "{cls.short_name}", so __init__ cannot set it'
            own = (
                value.cls.short_name
                if isinstance(value, Instance)
                else getattr(scalar_type(value), "__name__", "jax.Array")
            )
            raise Failure(
                Code.CALL,
                message,
                repair=f'declare it in the class, as in "{name}: {own}"',
                raises="FrozenInstanceError",
            )
    set_plain_attribute(run, module, name, value)


def _open(run: Run, module: Instance) -> Node:
    if _BUILDING in module.cells:
        raise Unsure
    fields = (module.cls.all_fields() or {}).items()
    if any(isinstance(spec.default, Unknown) for _, spec in fields):
        raise Unsure  # what is not known may declare a static field
    return attribute_node(
        module,
        [name for name, spec in fields if not (spec.metadata.get("static") or spec.metadata.get("only_for_init"))],
    )


register(MODULE, _open, subclasses=True)

_PARTIAL = native_class("equinox.Partial", bases=(PARTIAL,))
register(_PARTIAL, lambda run, partial: attribute_node(partial, ("func", "args", "keywords")))

rule("equinox._doc_utils.doc_repr", "equinox.internal.doc_repr")(lambda run, value, text: value)
rule("equinox._doc_utils.doc_remove_args", "equinox.internal.doc_remove_args")(lambda run, *names: KEEP)


# By the argument that a call lacks.
_REPAIRS = {
    (Cause.MISSING_ARGUMENT, "key"): "a layer takes its key only by name: write key=key",
    (Cause.MISSING_ARGUMENT, "state"): "Sequential passes the state only to layers that subclass eqx.nn.StatefulLayer",
}
_EITHER_WIDTH = "either the layer's in_features is wrong, or what comes before it gives the wrong width"
# By words of Equinox's error: a message to take its place, and the repair.
_REWORDED = {
    "Attempted to use old state": (
        "This state is used up: an earlier call returned a newer one",
        "keep the state that each call returns: x, state = layer(x, state)",
    ),
    "Dropout requires a key": (
        "Dropout is in training mode, but it gets no key",
        "pass key=; to evaluate, use the copy that eqx.nn.inference_mode(model) returns",
    ),
}


@explains("equinox.nn")
def _explain_layer(failure: Failure, name: str, arguments: Keywords) -> None:
    layer, x = arguments.get("self"), arguments.get("x")
    if name.endswith("LSTMCell.__call__") and isinstance(arguments.get("hidden"), Array):
        failure.repair = "the state of an LSTMCell is a pair (h, c): start it with two arrays"
    if failure.is_about(Cause.NOT_CALLABLE, "None"):
        failure.repair = "eqx.partition and eqx.filter leave None for a model's functions: eqx.combine it first"
    failure.repair = next((text for about, text in _REPAIRS.items() if failure.is_about(*about)), failure.repair)
    if reworded := next((pair for words, pair in _REWORDED.items() if words in failure.said), None):
        (failure.message, failure.repair), failure.values, failure.explained = reworded, (), True
    if (
        failure.code is not Code.SHAPE
        or not isinstance(layer, Instance)
        or not isinstance(x, Array)
        or not name.endswith(".__call__")
    ):
        return
    wanted = layer.cells.get("in_features", MISSING)
    if isinstance(wanted, int) and layer.cls.short_name == "Linear" and failure.thrown is None:
        failure.message, failure.values = (f"Linear takes one vector of {wanted} features, but gets {{0}}", (x,))
        is_vector = len(x.dims) == 1 and isinstance(x.dims[0], int)
        failure.repair = _EITHER_WIDTH if is_vector else ""
        if not x.dims and wanted == 1:
            failure.repair = 'give {0.name} an axis with [None], or build the layer with in_features="scalar"'
    if "must satisfy the invariant" in failure.said and "shape" in layer.cells:
        failure.message = f"{layer.cls.short_name} is built for the shape {show(layer.cells['shape'])}, but gets {{0}}"
        failure.values, failure.explained = (x,), True
    spatial = layer.cells.get("num_spatial_dims")
    rank = spatial + 1 if isinstance(spatial, int) else int(layer.cls.short_name != "Embedding")
    if len(x.dims) > rank:
        failure.repair = "Equinox layers take one example; map them over any other axis with jax.vmap"
        if x.dims == (wanted, x.dims[-1]) and x.dims[-1] != wanted:
            failure.repair += ", here with in_axes=1, since the features come first"
    elif isinstance(spatial, int):
        failure.repair = "Equinox layers take one example, with its channels first"
