"""`init`, `apply` and `bind`: where a module gets its variables."""

from __future__ import annotations

from collections.abc import Sequence

from mypy_jaxshape.interpreter import Run, Signature, method, rule
from mypy_jaxshape.libraries.flax.frozen import held, thaw
from mypy_jaxshape.libraries.flax.linen.modules import MODULE, as_module, deep_clone, is_module, running
from mypy_jaxshape.libraries.flax.linen.scopes import DENY_LIST, LinenScope, Start, initialized, matches
from mypy_jaxshape.libraries.flax.linen.variables import own_variables
from mypy_jaxshape.libraries.flax.utilities import may_set
from mypy_jaxshape.libraries.jax.transforms.tracing import dims_differ, transformed
from mypy_jaxshape.libraries.python.functions import host_function
from mypy_jaxshape.libraries.silent import keys, states
from mypy_jaxshape.project.versions import is_older
from mypy_jaxshape.values import (
    KEY,
    MISSING,
    MORE_KEYWORDS,
    Array,
    Bound,
    Code,
    Dict,
    Entries,
    Failure,
    Instance,
    Keywords,
    List,
    Unknown,
    Value,
    find_variadic,
    scalar_type,
)

_ALL_BUT_INTERMEDIATES = Instance(DENY_LIST, {"deny": "intermediates"})


def _is_data(value: Value) -> bool:
    """Whether it certainly is no mapping."""
    return value is None or isinstance(value, (Array, tuple, List)) or scalar_type(value) is not None


def _is_no_key(value: Value) -> bool:
    if not isinstance(value, Array):
        return _is_data(value)
    typed = not value.dtype.outside("k") and not dims_differ(value.dims, ())
    has_words = not all(dims_differ(value.dims, (words,)) for words in (2, 4))
    return not typed and not (has_words and value.dtype is not KEY and not value.dtype.outside("u"))


def _streams(rngs: Value, role: str) -> Entries | None:
    streams = {"params": rngs} if _is_data(rngs) else held(rngs)
    for key in (streams or {}).values():
        if _is_no_key(key):
            several = isinstance(key, Array) and len(key.dims) > (key.dtype is not KEY) and not key.dtype.outside("ku")
            raise Failure(
                Code.CALL,
                f"{role} must be a random key or a dict of keys, but {{0}} is not one key",
                key,
                repair="split gives several keys, so unpack them: key, subkey = jax.random.split(key)"
                if several
                else "make one with jax.random.key(seed)",
                raises="InvalidRngError" if "init" in role else "",
            )
    return streams


def _collections(variables: Value) -> Entries | None:
    collections = held(variables)
    repair = 'pass what init returned, or {"params": params}'
    if _is_data(variables):
        raise Failure(
            Code.CALL, "apply takes the variables first, but gets {0}", variables, repair=repair, raises="TypeError"
        )
    for name, collection in (collections or {}).items():
        if _is_data(collection):
            message = f'apply needs a dict of collections, but "{name}" in {{0.name}} is {{1}}, not a dict'
            raise Failure(
                Code.TREE, message, variables, collection, repair=repair, raises="ApplyScopeInvalidVariablesTypeError"
            )
    return collections


def _world(
    run: Run, module: Instance, variables: Value, rngs: Value, mutable: Value, *, initializing: bool
) -> LinenScope:
    role = "The first argument of init" if initializing else "rngs"
    streams = {} if rngs is None and not initializing else _streams(rngs, role)
    scope = LinenScope(_collections(variables), lambda name: matches(mutable, name), streams, initializing)
    scope.start, scope.level = Start(run, module.cls, streams), len(run.tracing.transforms)
    if initializing:
        run.state(initialized).append(scope)
    return scope


def unbound(function: Value) -> Value:
    """A module's bound method, as a function that takes the module first."""
    return function.function if isinstance(function, Bound) and is_module(function.receiver) else function


def _function(run: Run, module: Instance, method: Value) -> Value:
    """What `method=` names, as a function that takes the module first."""
    if method is None or isinstance(method, str):
        name = method or "__call__"
        return host_function(
            lambda run, self, /, *args, **kwargs: run.call(run.get_attribute(self, name), args, kwargs), name
        )
    return unbound(method)


def _run(
    run: Run,
    self: Value,
    variables: Value,
    args: Sequence[Value],
    kwargs: Keywords,
    *,
    mutable: Value,
    initializing: bool,
) -> Value:
    """Gives `(output, variables)` unless nothing is mutable. `kwargs` still has the options."""
    module, kwargs = as_module(self), dict(kwargs)
    hidden = Unknown("it may come from ** arguments") if MORE_KEYWORDS in kwargs else MISSING
    defaults = {"rngs": None, "method": None, "mutable": mutable, "capture_intermediates": False}
    rngs, function, mutable, capture = (
        kwargs.pop(name, default if hidden is MISSING else hidden) for name, default in defaults.items()
    )
    if capture is not False:
        mutable = (mutable, "intermediates") if run.truth(capture) else Unknown("intermediates may be captured")
    if "params" in (held((held(variables) or {}).get("params")) or ()):
        message = 'The variables have "params" inside "params"'
        raise Failure(
            Code.TREE,
            message,
            repair='what init returns is already {"params": ...}, so pass it as it is',
            raises="ApplyScopeInvalidVariablesStructureError",
        )
    scope = _world(run, module, variables, rngs, mutable, initializing=initializing)
    if capture is not False:
        scope.put(run, "intermediates", (), Unknown("captured intermediates are not followed"))
    stack, failures = run.state(running), run.path.failures
    bound = deep_clone(run, module, {"parent": scope})
    if not is_module(bound) or bound.is_open:
        scope.forget(run)
    # A function that is not a method makes no submodules, but one that is not followed may run methods.
    stack.append(Instance(MODULE, {".world": scope}))
    drawn, outer = run.state(keys.streams_drawn), run.state(keys.streams_drawn)[:]
    drawn.clear()
    try:
        output = run.call(_function(run, module, function), [bound, *args], kwargs)
    finally:
        stack.pop()
        names, drawn[:] = dict.fromkeys(drawn), outer
    if not initializing:
        for name in names if not keys.is_studied(run, variables, args) else ():
            keys.streamed(run, (scope.rngs or {}).get(name))
        if scope.mutable("batch_stats"):
            old, new = (thaw((held(one) or {}).get("batch_stats")) for one in (variables, scope.changing))
            states.advanced(run, states.replaced(old, new), "set of batch statistics")
    if mutable is False:
        return output
    if run.path.failures != failures:
        # The statements that failed made no variables.
        scope.forget(run)
    if isinstance(mutable, Unknown) or (scalar_type(mutable) is bool and mutable is not True):
        unknown = run.unknown("it is not known which collections are mutable")
        return (output, unknown) if initializing else unknown
    may_freeze = may_set(run, "return_frozendict") or is_older(run.project, "flax", "0.7.1")
    return output, run.unknown("flax.config may freeze it") if may_freeze else thaw(scope.changing)


def _first(name: str, args: Sequence[Value], kwargs: Keywords) -> tuple[Value, Sequence[Value]]:
    """The first argument, given by position or by name, and the other positional ones."""
    if find_variadic(args) == 0:
        return Unknown("it may come from * arguments"), args
    if args:
        return args[0], args[1:]
    if name not in kwargs and MORE_KEYWORDS not in kwargs:
        raise Failure(Code.CALL, f'The call lacks its first argument, "{name}"', raises="TypeError")
    return kwargs.pop(name, Unknown("it may come from ** arguments")), ()


def _check_instance(self: Value, name: str) -> None:
    """Called on the class, the method takes its first argument for the module."""
    if _is_data(self) or isinstance(self, Dict):
        message = f"{name} is called on a module's class, not on an instance"
        raise Failure(
            Code.CALL, message, repair=f"make one first: Model(...).{name}(...)", raises="InvalidInstanceModuleError"
        )


@method(MODULE, "apply", forwards=True)
def apply(run: Run, self: Value, /, *args: Value, **kwargs: Value) -> Value:
    _check_instance(self, "apply")
    variables, rest = _first("variables", args, kwargs)
    return _run(run, self, variables, rest, kwargs, mutable=False, initializing=False)


@method(MODULE, "init_with_output", forwards=True)
def init_with_output(run: Run, self: Value, /, *args: Value, **kwargs: Value) -> Value:
    _check_instance(self, "init")
    rngs, rest = _first("rngs", args, kwargs)
    return _run(run, self, Dict({}), rest, kwargs | {"rngs": rngs}, mutable=_ALL_BUT_INTERMEDIATES, initializing=True)


@method(MODULE, "init", forwards=True)
def init(run: Run, self: Value, /, *args: Value, **kwargs: Value) -> Value:
    return run.get_item(init_with_output(run, self, *args, **kwargs), 1)


for _name, _given in {"apply": "variables", "init": "rngs", "init_with_output": "rngs"}.items():
    MODULE.cells[_name].cells[".signature"] = Signature(("self", _given), (), "args", "kwargs")


def _as_function(name: str) -> None:
    """`nn.apply(fn, module)` and its kin."""

    @rule(f"flax.linen.{name}")
    def make(run: Run, fn: Value, module: Value, mutable: Value = MISSING, **options: Value) -> Value:
        options |= {"method": fn} if mutable is MISSING else {"method": fn, "mutable": mutable}
        member = MODULE.cells[name]
        return transformed(
            name, None, lambda run, /, *args, **kwargs: run.call(member, [module, *args], kwargs | options)
        )


for _name in ("apply", "init", "init_with_output"):
    _as_function(_name)


@method(MODULE, "bind")
def bind(run: Run, self: Value, variables: Value, *args: Value, rngs: Value = None, mutable: Value = False) -> Value:
    module = as_module(self)
    return deep_clone(run, module, {"parent": _world(run, module, variables, rngs, mutable, initializing=False)})


@method(MODULE, "unbind")
def unbind(run: Run, self: Value) -> Value:
    return deep_clone(run, as_module(self), {"parent": None, "name": None}), thaw(own_variables(run, self))
