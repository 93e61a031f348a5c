"""The builtins that look into objects: `getattr`, `isinstance`, `super`, `type`, `copy` and their kin."""

from __future__ import annotations

from mypy_jaxshape.interpreter import ARRAY, OBJECT, Function, Run, any_of, as_bool, class_of, method, rule
from mypy_jaxshape.interpreter.evaluation.attributes import Super, forget_bindings, plain_attribute, set_plain_attribute
from mypy_jaxshape.interpreter.narrowing.assumptions import probe
from mypy_jaxshape.interpreter.source.builtin_types import FUNCTION, TYPE
from mypy_jaxshape.interpreter.source.traits import ACCEPTS
from mypy_jaxshape.values import (
    ANY_DTYPE,
    MISSING,
    MORE_ATTRIBUTES,
    Array,
    Bound,
    Class,
    Descriptor,
    Dict,
    DType,
    External,
    Instance,
    Keyed,
    Rule,
    Series,
    Set,
    Store,
    Unknown,
    Unsure,
    Value,
    new_size,
    python_error,
)


@method(OBJECT, "__init__", "__init_subclass__", forwards=True)
def _no_effect(run: Run, /, *args: Value, **kwargs: Value) -> None:
    return None


@method(OBJECT, "__new__", form="staticmethod", forwards=True)
def _new(run: Run, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    return Instance(cls) if isinstance(cls, Class) and not cls.vague else run.unknown("a class is not known")


@method(OBJECT, "__setattr__")
def _set_plainly(run: Run, target: Value, name: Value, value: Value) -> None:
    if isinstance(target, Instance) and isinstance(name, str):
        set_plain_attribute(run, target, name, value)
    else:
        _forget(run, target)


@method(OBJECT, "__getattribute__")
def _get_plainly(run: Run, target: Value, name: Value) -> Value:
    if not isinstance(target, Instance) or not isinstance(name, str):
        raise Unsure
    value = plain_attribute(run, target, name)
    if value is MISSING:
        raise python_error("AttributeError", f'{{0}} has no attribute "{name}"', target)
    return value


def _forget(run: Run, target: Value) -> None:
    """An attribute whose name is not known has been set."""
    if isinstance(target, Instance):
        run.heap.write(target, MORE_ATTRIBUTES, True)
    elif isinstance(target, Class):
        target.has_unlisted = True
    run.escape(target)


@rule("builtins.getattr")
def get_attribute(run: Run, value: Value, name: Value, default: Value = MISSING) -> Value:
    if not isinstance(name, str):
        return run.unknown("the name of an attribute is not known")
    if default is MISSING:
        return run.get_attribute(value, name)
    found = run.find_attribute(value, name)
    if isinstance(found, External):
        return run.unknown(f"{found.name} may not exist")
    return default if found is MISSING else found


@rule("builtins.hasattr")
def has_attribute(run: Run, value: Value, name: Value) -> Value:
    if not isinstance(name, str) or isinstance(value, Unknown):
        return probe()
    if isinstance(value, Instance) and name in value.cells and not value.is_open:
        return as_bool(None if isinstance(value.cells[name], Unknown) else True)
    found = run.find_attribute(value, name)
    return probe() if isinstance(found, (Unknown, External)) else found is not MISSING


@rule("builtins.setattr")
def set_attribute(run: Run, target: Value, name: Value, value: Value) -> None:
    if isinstance(name, str):
        run.set_attribute(target, name, value)
    else:
        _forget(run, target)


@rule("builtins.exec")
def execute(run: Run, code: Value, *namespaces: Value) -> None:
    evaluate(run, code, *namespaces)
    if not namespaces:
        for scope in {run.frame.scope, run.frame.scope.holder("")}:
            # It can change a function's values, but rebind only a module's names.
            if scope.parent is None:
                forget_bindings(run, scope)
            else:
                run.escape(*scope.cells.values())


@rule("builtins.globals")
def global_variables(run: Run) -> Value:
    scope = run.frame.scope.holder("")
    is_whole = scope.position is None and not scope.source.top_level.star_imports
    view = Dict({**scope.cells} if is_whole else None)
    view.owner = scope
    return view


@rule("builtins.locals")
def local_variables(run: Run) -> Value:
    return global_variables(run) if run.frame.scope.parent is None else run.unknown("it holds a function's variables")


@rule("builtins.vars")
def variables(run: Run, value: Value = MISSING) -> Value:
    return local_variables(run) if value is MISSING else run.get_attribute(value, "__dict__")


@rule("builtins.isinstance")
def is_instance(run: Run, value: Value, cls: Value) -> Value:
    answer = run.is_instance(value, cls)
    if answer is None and isinstance(value, Unknown) and isinstance(cls, Class):
        return value.keep((isinstance, cls), probe())
    if answer is None and isinstance(value, Array) and not value.dims:
        return probe()  # NumPy's scalars are not told from its arrays without axes
    return as_bool(answer)


def _is_subclass(cls: Value, base: Value) -> bool | None:
    if isinstance(base, tuple):
        return any_of(_is_subclass(cls, part) for part in base)
    if not isinstance(cls, Class) or not isinstance(base, Class):
        return None
    return base in cls.mro or (None if cls.vague or ACCEPTS.of(base) else False)


@rule("builtins.issubclass")
def is_subclass(run: Run, cls: Value, base: Value) -> Value:
    return as_bool(_is_subclass(cls, base))


def is_callable(value: Value) -> bool | None:
    if isinstance(value, Instance):
        return value.cls.lookup("__call__") is not MISSING or (None if value.cls.vague or value.is_open else False)
    if isinstance(value, Array) and not value.has_known_axes and value.dtype is ANY_DTYPE:
        return None  # only an annotation or a method's name says that it is an array
    return None if isinstance(value, (Unknown, External)) else isinstance(value, (Function, Rule, Bound, Class, DType))


@rule("builtins.callable")
def callable_(run: Run, value: Value) -> Value:
    return as_bool(is_callable(value))


ACCEPTS.give(FUNCTION, lambda run, value: None if isinstance(value, Rule) else isinstance(value, Function))


@method(TYPE, "__construct__")
def type_of(run: Run, cls: Value, value: Value) -> Value:
    if isinstance(value, Dict) and value.flavour in ("OrderedDict", "defaultdict"):
        return run.import_name(f"collections.{value.flavour}")
    own = class_of(value)
    is_exact = own is not ARRAY and not (isinstance(value, Instance) and value.is_open)
    if own and is_exact:
        return own
    unknown = run.unknown("a class is not known")
    unknown.instance = value
    return unknown


@rule("builtins.super")
def super_(run: Run, cls: Value = MISSING, receiver: Value = MISSING) -> Value:
    frame = run.frame
    if cls is MISSING and frame.function and frame.function.parameters.positional:
        cls = frame.scope.holder("__class__").cells.get("__class__")
        first = frame.function.parameters.positional[0]
        receiver = frame.scope.holder(first).cells.get(first)
    if not isinstance(cls, Class):
        run.escape(receiver)
        return run.unknown("a base class is not known")
    return Super(cls, receiver)


@rule("builtins.id", "builtins.hash")
def identity(run: Run, value: Value) -> Value:
    return new_size()


def _descriptor(form: str) -> None:
    @rule(f"{'functools' if form == 'cached_property' else 'builtins'}.{form}")
    def make(run: Run, fget: Value, fset: Value = None, fdel: Value = None, doc: Value = None) -> Value:
        return Descriptor(form, fget, fset)


for _form in ("property", "cached_property", "staticmethod", "classmethod"):
    _descriptor(_form)


@rule("copy.copy")
def copy(run: Run, value: Value) -> Value:
    has_own = isinstance(value, Instance) and isinstance(value.cls.lookup("__copy__"), Function)
    return run.call_method(value, "__copy__") if has_own else shallow_copy(run, value)


def shallow_copy(run: Run, value: Value) -> Value:
    if isinstance(value, Instance) and "_name_" not in value.cells:
        return Instance(value.cls, dict(value.cells))
    if isinstance(value, Keyed):
        return value.like(value.entries) if isinstance(value, Dict) else Set(value.entries)
    if isinstance(value, Series):
        return type(value)(value.items)
    return value.offspring() if isinstance(value, Unknown) else value


@rule("copy.deepcopy")
def deep_copy(run: Run, value: Value, memo: Value = None) -> Value:
    copies: dict[Store, Value] = {}

    def copied(part: Value) -> Value:
        if isinstance(part, tuple):
            return tuple(map(copied, part))
        if isinstance(part, dict):
            return {key: copied(item) for key, item in part.items()}
        if not isinstance(part, (Instance, Keyed, Series)):
            return part
        if part not in copies:
            run.spend()
            twin = copies[part] = shallow_copy(run, part)
            if isinstance(twin, Store) and twin is not part:
                twin.cells = {key: copied(cell) for key, cell in part.cells.items()}
        return copies[part]

    return shallow_copy(run, value) if isinstance(value, Unknown) else copied(value)


@rule("inspect.getmro")
def get_mro(run: Run, cls: Value) -> Value:
    if not isinstance(cls, Class) or cls.vague:
        raise Unsure
    return cls.mro


@rule("inspect.currentframe", "inspect.stack", "sys._getframe")
def call_stack(run: Run, *depth: Value) -> Value:
    """Through the stack, a function can find the objects whose methods have called it, and change them."""
    run.escape(*(frame.receiver for frame in run.frames[:-1]))
    return run.unknown("it is a frame of the stack")


@rule("builtins.eval")
def evaluate(run: Run, code: Value, *namespaces: Value) -> Value:
    return run.call(Unknown("code in a string is not followed"), namespaces, {})
