"""Where Hydra finds its configs: folders, and the `ConfigStore`."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from mypy_jaxshape.interpreter import Run, Source, method, native_class
from mypy_jaxshape.interpreter.diagnostics.spelling import enumerated
from mypy_jaxshape.interpreter.evaluation.modules import import_module
from mypy_jaxshape.libraries.configs.documents import read_text
from mypy_jaxshape.libraries.configs.omegaconf import nodes, reading
from mypy_jaxshape.libraries.configs.omegaconf.functions import from_data, read_config
from mypy_jaxshape.libraries.files import access
from mypy_jaxshape.libraries.scripts.command_line import replay_on_import
from mypy_jaxshape.values import MISSING, MORE_ATTRIBUTES, Dict, Instance, Items, List, Unknown, Unsure, Value

_HEADER = re.compile(rb"(?:\s*#\s*@[^\n]*\n)*?\s*#\s*@package[ \t]+([\w.\-]+)")
_STORE_CLASS = native_class("hydra.core.config_store.ConfigStore")
_STORE_CLASS.frozen = True
# Its cells are the paths of configs after a dot. Each run undoes what it stored.
_STORE = Instance(_STORE_CLASS)
_STORE.make_timeless()
method(_STORE_CLASS, "instance", "__construct__", form="staticmethod")(lambda run, *cls: _STORE)


@method(_STORE_CLASS, "store")
def _store(
    run: Run, self: Value, name: Value, node: Value, group: Value = None, package: Value = None, provider: Value = None
) -> None:
    if not run.whole_program:
        return
    if isinstance(name, str) and isinstance(group, str | None):
        path = f"{group}/{name}" if group else name
        run.heap.write(_STORE, f".{path.removesuffix('.yaml')}", (nodes.wrapped(run, node), package))
    else:
        run.heap.write(_STORE, MORE_ATTRIBUTES, True)


class Loaded(NamedTuple):
    config: Instance  # a copy, without its defaults list
    defaults: Items
    package: str | None  # from its header


def module_folder(run: Run, dotted: str) -> str:
    """A folder of configs need not be a package itself."""
    first, *rest = dotted.replace("/", ".").split(".")
    module = import_module(run, first, run.frames[0].scope.source) if first else None
    if not isinstance(module, Source):
        raise Unsure
    return os.path.join(module.path if os.path.isdir(module.path) else os.path.dirname(module.path), *rest)


class Sources:
    def __init__(self, run: Run, folders: list[str]) -> None:
        self.run, self.folders = run, folders
        if run.program_spells("ConfigStore"):
            own = dict(_STORE.cells)
            replay_on_import(run, "store")
            for name, stored in own.items():  # the script has stored these after its imports
                run.heap.write(_STORE, name, stored)
        # Otherwise a config that is not found may be there all the same.
        self.is_complete = not run.program_spells("ConfigStore", "SearchPathPlugin", "hydra_zen")

    def search_also(self, entries: Value) -> None:
        for entry in self.run.exact_items(entries):
            if not isinstance(entry, str) or "${" in entry:
                raise Unsure
            scheme, _, path = entry.rpartition("://")
            folder = module_folder(self.run, path) if scheme == "pkg" else access.located(self.run, path)
            self.is_complete &= folder is not None
            self.folders += [folder] if folder else []

    def _listing(self, group: str) -> list[str]:
        folders = [self.run.look_at(os.path.normpath(os.path.join(folder, group))) for folder in self.folders]
        return sorted(name for folder in folders for name in self.run.project.list_folder(folder))

    def _stored(self, group: str) -> list[str]:
        return [name[len(group) + 2 :] for name in _STORE.cells if name.startswith(f".{group}/")]

    def has_group(self, group: str) -> bool:
        paths = (self.run.look_at(os.path.join(folder, group)) for folder in self.folders)
        return any(map(os.path.isdir, paths)) or bool(self._stored(group))

    def options(self, group: str) -> list[str]:
        files = [name.removesuffix(".yaml") for name in self._listing(group) if name.endswith(".yaml")]
        return files + self._stored(group)

    def in_words(self, group: str) -> str:
        return f'the config group "{group}" ({enumerated(self.options(group))})'

    def groups(self) -> list[str]:
        return [name for name in self._listing("") if name.isidentifier() and self.has_group(name)]

    def _find(self, path: str) -> tuple[Value, Value]:
        stem = path.removesuffix(".yaml")
        stored = _STORE.cells.get(f".{stem}", MISSING)
        for folder in self.folders:
            file = os.path.normpath(os.path.join(folder, f"{stem}.yaml"))
            if os.path.exists(self.run.look_at(file)):
                data = access.read_whole(self.run, file)
                if data is None:
                    raise Unsure
                header = _HEADER.match(data[:512])
                config = from_data(self.run, read_text(self.run, data, file, read_config))
                if stored is not MISSING:  # a schema of the same name
                    schema = stored[0] if isinstance(stored, tuple) else Unknown()
                    config = self.run.call(self.run.import_name("omegaconf.OmegaConf.merge"), [schema, config], {})
                return config, header and header[1].decode()
        return (nodes.wrapped(self.run, stored[0]), stored[1]) if isinstance(stored, tuple) else (stored, None)

    def load(self, path: str) -> Loaded | None:
        found, package = self._find(path)
        if found is MISSING:
            return None
        config = nodes.as_node(found)
        if config is None or config.is_open or not isinstance(package, str | None):
            raise Unsure
        listed = config.cells.pop(nodes.cell("defaults"), List())
        return Loaded(config, self.run.exact_items(as_written(self.run, listed)), package)


def as_written(run: Run, value: Value) -> Value:
    """Plain data, in which `???` stays."""
    if node := nodes.as_node(value, nodes.DICT_CONFIG):
        return Dict({key: as_written(run, item) for key, item in nodes.held(node).items()})
    node = nodes.as_node(value)
    return List(as_written(run, item) for item in nodes.held_items(run, node)) if node else value


def search_path_of(run: Run, config: Instance) -> Value:
    entries = reading.select(run, config, "hydra.searchpath")
    return () if entries is MISSING else as_written(run, entries)
