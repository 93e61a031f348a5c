"""The config that Hydra composes of its sources and the overrides."""

from __future__ import annotations

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.interpreter.diagnostics.spelling import nearest
from mypy_jaxshape.libraries.configs.hydra.defaults import Defaults
from mypy_jaxshape.libraries.configs.hydra.overrides import Override, parse_override
from mypy_jaxshape.libraries.configs.hydra.sources import Sources, search_path_of
from mypy_jaxshape.libraries.configs.omegaconf import merging, nodes, reading
from mypy_jaxshape.libraries.configs.omegaconf.nodes import DICT_CONFIG, MANDATORY, as_node
from mypy_jaxshape.libraries.scripts.command_line import Line, refusal, wanted
from mypy_jaxshape.values import MISSING, MORE_ATTRIBUTES, Dict, Instance, List, Unknown, Unsure, Value


def _under(run: Run, package: str, config: Value) -> Instance:
    for key in reversed(package.split(".") if package else []):
        config = Instance(DICT_CONFIG, {nodes.cell(key): config})
    if not (node := as_node(config, DICT_CONFIG)):
        raise Unsure
    return node


def _apply(run: Run, config: Instance, override: Override, groups: list[str]) -> None:
    text, prefix, key, package, value = override
    old = reading.select(run, config, key)
    if package is not None or (old is MISSING and not prefix and nearest(key, groups) and "." not in key):
        match = nearest(key, [*groups, *map(str, nodes.held(config))])
        raise refusal(f'The config has no key or group "{key}"', f'did you mean "{match}"?' if match else "")
    if prefix == "~":
        owner, _, last = key.rpartition(".")
        if old is MISSING:
            raise refusal(f'The config has no key "{key}" to delete')
        if not (node := as_node(reading.select(run, config, owner), DICT_CONFIG)):
            raise Unsure
        return run.heap.write(node, nodes.cell(last), MISSING)
    is_there = old not in (MISSING, None, MANDATORY) and not isinstance(old, Unknown)
    if prefix == "+" and is_there and not isinstance(value, (Dict, List, Unknown)):
        raise refusal(f'"{text}" adds a key that the config already has', f"write {text[1:]}, or +{text}")
    merging.update(run, config, key, value, force=bool(prefix), advice=f"to add it, write +{text}")


def _await_groups(run: Run, config: Instance, sources: Sources, defaults: Defaults) -> None:
    """A config may count on a group that no defaults list names, and that is added with `+group=option`."""
    for group in sources.groups():
        old, options = reading.written(run, config, group), sources.options(group)
        if options and not defaults.chosen and group != "hydra":
            node = config if old is MISSING else as_node(old, DICT_CONFIG)
            if old is not MISSING:
                wanted(run, sources.in_words(group), f"+{group}={options[0]}")
            if node:
                node.cells[MORE_ATTRIBUTES] = True


def compose(run: Run, folders: list[str], name: str | None, line: Line, *, sweeps: bool = False) -> Value:
    """Raises `Unsure`, or Hydra's refusal."""
    sources = Sources(run, folders)
    primary = sources.load(name) if name else None
    sweeps |= primary is not None and reading.select(run, primary.config, "hydra.mode") is not MISSING
    overrides = [parse_override(word, sweeps=sweeps) for word in line.words]
    if primary:
        typed = [one.value for one in overrides if one.key == "hydra.searchpath"]
        sources.search_also(typed[-1] if typed else search_path_of(run, primary.config))
    overrides = [one for one in overrides if not one.key.startswith(("hydra.", "hydra/"))]
    of_groups = [one for one in overrides if sources.has_group(one.key) and not isinstance(one.value, Dict)]
    of_keys = [one for one in overrides if one not in of_groups]
    if any(one.prefix == "++" for one in of_groups):
        raise Unsure
    defaults, config = Defaults(sources, of_groups), Instance(DICT_CONFIG)
    for package, part in defaults.parts(name):
        if isinstance(part, Unknown) and not package:
            return part
        placed = _under(run, package, part)
        placed.cells.pop(nodes.cell("hydra"), None)  # Hydra's own settings, which no schema has to allow
        merging.merge_into(run, config, placed)
    config.cells[nodes.STRUCT] = True
    for override in of_keys:
        may_name_group = isinstance(override.value, str) and "." not in override.key and not sources.is_complete
        if may_name_group and as_node(reading.select(run, config, override.key)):
            raise Unsure
        _apply(run, config, override, [key for key in defaults.chosen if "@" not in key])
    if line.is_open:
        _await_groups(run, config, sources, defaults)
    return config
