"""The methods of `DictConfig` and `ListConfig`."""

from __future__ import annotations

import ast

from mypy_jaxshape.interpreter import Run, method
from mypy_jaxshape.interpreter.diagnostics.spelling import nearest
from mypy_jaxshape.interpreter.evaluation.attributes import bind_member
from mypy_jaxshape.libraries.configs.omegaconf import nodes, reading
from mypy_jaxshape.libraries.configs.omegaconf.nodes import DICT_CONFIG, ITEMS, LIST_CONFIG, MANDATORY, as_node
from mypy_jaxshape.libraries.python.containers import merged_entries
from mypy_jaxshape.libraries.python.iterators import iter_
from mypy_jaxshape.values import MISSING, Bound, Dict, Instance, List, Scalar, Unknown, Value, is_int, new_size

_PRIVATE = ("__", "_get_", "_set_", "_is_", "_content", "_metadata", "_parent", "_value")

_LIKE_A_TYPO = 0.8


def _is_key(key: Value) -> bool:
    return isinstance(key, str) or is_int(key)


def _item(run: Run, node: Instance, key: Value, raises: str = "KeyError") -> Value:
    if not _is_key(key):
        run.escape(*filter(as_node, nodes.held(node).values()))
        return run.unknown("a key of a config is not known", inert=True)
    value = reading.written(run, node, key)
    if value is MISSING:
        failure = nodes.no_such_key(run, node, key, raises)
        # Whoever starts the program may add a key, but hardly one that is nearly another.
        failure.plain |= run.command is None and not nearest(str(key), map(str, nodes.held(node)), _LIKE_A_TYPO)
        raise failure
    return reading.read(run, node, key, value)


@method(DICT_CONFIG, "__getattribute__")
def _attribute(run: Run, self: Instance, name: Value) -> Value:
    if isinstance(name, str) and (member := self.cls.lookup(name)) is not MISSING:
        return bind_member(run, member, self, self.cls)
    if isinstance(name, str) and name.startswith(_PRIVATE) and nodes.cell(name) not in self.cells:
        return Bound(run.unknown(f'"{name}" of a config is not known'), self)
    return _item(run, self, name, "AttributeError")


@method(DICT_CONFIG, "__setattr__", "__setitem__")
def _assign(run: Run, self: Instance, key: Value, value: Value) -> None:
    return nodes.store(run, self, key, value) if _is_key(key) else run.escape(self)


@method(DICT_CONFIG, "get")
def _get(run: Run, self: Instance, key: Value, default_value: Value = None) -> Value:
    is_absent = _is_key(key) and reading.written(run, self, key) in (MISSING, MANDATORY)
    return default_value if is_absent else _item(run, self, key)


@method(DICT_CONFIG, "__contains__")
def _contains(run: Run, self: Instance, key: Value) -> Value:
    value = reading.written(run, self, key) if _is_key(key) else Unknown()
    return Scalar(bool) if isinstance(value, Unknown) else value not in (MISSING, MANDATORY)


@method(DICT_CONFIG, "pop")
def _pop(run: Run, self: Instance, key: Value, default: Value = MISSING) -> Value:
    value = _item(run, self, key) if default is MISSING else _get(run, self, key, default)
    _delete(run, self, key)
    return value


@method(DICT_CONFIG, "__delitem__")
def _delete(run: Run, self: Instance, key: Value) -> None:
    return run.heap.write(self, nodes.cell(key), MISSING) if _is_key(key) else run.escape(self)


@method(DICT_CONFIG, "setdefault")
def _set_default(run: Run, self: Instance, key: Value, default: Value = None) -> Value:
    if _contains(run, self, key) is False:
        _assign(run, self, key, default)
    return _item(run, self, key)


@method(DICT_CONFIG, "update", forwards=True)
def _update(run: Run, self: Instance, source: Value = (), /, **more: Value) -> None:
    for key, value in (merged_entries(run, source, **more) or {}).items():
        _assign(run, self, key, value)
    if merged_entries(run, source, **more) is None:
        run.escape(self)


def _keys(node: Instance) -> Dict:
    return Dict(None if node.is_open else nodes.held(node))


def _entries(run: Run, node: Instance) -> Dict:
    return Dict(None if node.is_open else {key: _item(run, node, key) for key in nodes.held(node)})


def _equals(run: Run, self: Instance, other: Value) -> Value:
    if not (as_node(other) or isinstance(other, (Dict, List))):
        return False if other is None else Scalar(bool)
    sides = [reading.to_container(run, side, resolve=True) for side in (self, other)]
    return run.compare(ast.Eq, *sides)


method(DICT_CONFIG, "__getitem__")(lambda run, self, key: _item(run, self, key))
method(DICT_CONFIG, "keys")(lambda run, self: run.call_method(_keys(self), "keys"))
method(DICT_CONFIG, "values")(lambda run, self: run.call_method(_entries(run, self), "values"))
method(DICT_CONFIG, "items")(lambda run, self: run.call_method(_entries(run, self), "items"))
method(DICT_CONFIG, "__iter__")(lambda run, self: iter_(run, _keys(self)))
method(DICT_CONFIG, "__len__")(lambda run, self: run.length(_keys(self)))
method(DICT_CONFIG, "clear", "popitem")(lambda run, self: run.escape(self) or Unknown())
for _cls in (DICT_CONFIG, LIST_CONFIG):
    method(_cls, "__eq__")(_equals)
    method(_cls, "__hash__")(lambda run, self: new_size())
    method(_cls, "copy")(nodes.copied)


def _items(run: Run, node: Instance) -> List:
    return List(reading.read_items(run, node))


def _concatenated(run: Run, left: Value, right: Value) -> Value:
    return nodes.wrapped(run, run.binary(ast.Add, List(run.iterate(left)), List(run.iterate(right))))


def _changing(name: str) -> None:
    @method(LIST_CONFIG, name)
    def change(run: Run, self: Instance, *args: Value) -> Value:
        given = [
            List(run.iterate(nodes.wrapped(run, one))) if name == "extend" else nodes.wrapped(run, one) for one in args
        ]
        return run.call(run.get_attribute(self.cells[ITEMS], name), given, {})


for _name in ("append", "extend", "insert", "pop", "remove", "reverse", "clear"):
    _changing(_name)
method(LIST_CONFIG, "__getitem__")(lambda run, self, key: run.get_item(_items(run, self), key))
method(LIST_CONFIG, "__setitem__")(
    lambda run, self, key, value: run.set_item(self.cells[ITEMS], key, nodes.wrapped(run, value))
)
method(LIST_CONFIG, "__delitem__")(lambda run, self, key: run.set_item(self.cells[ITEMS], key, MISSING))
method(LIST_CONFIG, "__iter__")(lambda run, self: iter_(run, _items(run, self)))
method(LIST_CONFIG, "__len__")(lambda run, self: run.length(self.cells[ITEMS]))
method(LIST_CONFIG, "__contains__")(lambda run, self, item: run.compare(ast.In, item, _items(run, self)))
method(LIST_CONFIG, "index")(lambda run, self, item: run.call_method(_items(run, self), "index", item))
method(LIST_CONFIG, "__add__")(_concatenated)
method(LIST_CONFIG, "__radd__")(lambda run, self, other: _concatenated(run, other, self))
