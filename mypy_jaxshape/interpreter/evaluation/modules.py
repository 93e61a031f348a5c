"""Imports. A module is never run whole: only the statements behind the names that are used."""

from __future__ import annotations

import ast
import builtins
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from mypy_jaxshape.interpreter import limits, registry
from mypy_jaxshape.interpreter.source.builtin_types import exception_class
from mypy_jaxshape.interpreter.source.effects import is_reassigned
from mypy_jaxshape.interpreter.source.functions import Scope
from mypy_jaxshape.interpreter.source.sources import Source
from mypy_jaxshape.interpreter.source.syntax import assigned_names, bound_names
from mypy_jaxshape.interpreter.source.top_level import END
from mypy_jaxshape.interpreter.state.purpose import Purpose
from mypy_jaxshape.values import (
    CONTENTS,
    MISSING,
    Class,
    External,
    Failure,
    Instance,
    Keyed,
    Keywords,
    List,
    Routine,
    Store,
    Unknown,
    Value,
    Variadic,
    timeless,
)

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


def import_package(run: Run, name: str, importer: Source | None) -> Value:
    if name in sys.stdlib_module_names or registry.is_unread(name):
        return External(name)
    found = run.project.find(name, importer)
    if found is None:
        run.path.note_blind_spot()
    return found or External(name)


def import_module(run: Run, dotted: str, importer: Source | None = None, level: int = 0) -> Value:
    parts = dotted.split(".") if dotted else []
    if level and importer:
        module: Value = run.project.enclosing(importer, level) or run.unknown("a relative import is not found")
    else:
        module = import_package(run, parts.pop(0), importer)
    for part in parts:
        module = _submodule(run, module, part)
    return module


def import_by_name(run: Run, dotted: str) -> Value:
    """What a string names, such as a target of Hydra's. The graph of imports does not know of this one."""
    first, *rest = dotted.split(".")
    importer = run.frames[0].scope.source
    value = loaded_apart(run, import_package(run, first, importer))
    for part in rest:
        value = loaded_apart(run, run.get_attribute(value, part))
    return value


def loaded_apart(run: Run, module: Value) -> Value:
    """Note a module that no import statement names, so that the result holds only until it changes."""
    if isinstance(module, Source) and module.first_party:
        loaded = run.project.read(run.project.graph.loaded_with(module.path))
        for path in (*(source.path for source in loaded), *[module.folder] * module.is_package):
            run.look_at(path)
    return module


def import_name(run: Run, dotted: str, *, rules: bool = True) -> Value:
    """A library's value by its dotted name. Without `rules`, what its source defines."""
    path, _, name = dotted.rpartition(".")
    module = import_module(run, path)
    if rules:
        return run.get_attribute(module, name)
    value = global_value(run, module, name, END) if isinstance(module, Source) else MISSING
    return run.unknown(f"{dotted} is not installed") if value is MISSING else value


def _submodule(run: Run, parent: Value, name: str) -> Value:
    if not isinstance(parent, (Source, External)):
        return parent
    dotted = dotted_name(parent, name)
    if registry.is_unread(dotted):
        return External(dotted)
    if isinstance(parent, External):
        # Some modules of an unread package are read all the same.
        package, *inner = dotted.split(".")
        module = run.project.find(package, None) if registry.is_unread(package) else None
        for part in inner:
            module = module and run.project.submodule(module, part)
        return module or External(dotted)
    return run.project.submodule(parent, name) or External(dotted)


def module_attribute(run: Run, module: Source | External, name: str) -> Value:
    dotted = dotted_name(module, name)
    value = run.imports.patched.cells.get(dotted, MISSING)
    if value is MISSING:
        value = registry.COMPUTED[dotted](run) if dotted in registry.COMPUTED else registry.lookup(dotted)
    if value is MISSING and isinstance(module, Source):
        cells = module.top_level.scope.cells
        value = cells[name] if name in cells else global_value(run, module, name, END)
    return _submodule(run, module, name) if value is MISSING else value


def dotted_name(module: Source | External, name: str) -> str:
    return f"{module.unique_name if isinstance(module, Source) else module.name}.{name}"


def global_name(run: Run, scope: Scope, name: str) -> Value:
    """A name that no scope holds yet: the module's, or a builtin."""
    source, value = scope.source, MISSING
    if name in source.top_level.builtins:
        return source.top_level.builtins[name]
    if scope.position is not None:
        value = global_value(run, source, name, scope.position)
    elif name in source.top_level.for_annotations:
        value = _for_annotations(run, source, name)
    else:
        value = _star_imported(run, source, name)
    if value is MISSING:
        value, top = registry.lookup(f"builtins.{name}"), source.top_level
        if value is not MISSING and not (name in top.binders or name in top.for_annotations or top.star_imports):
            top.builtins[name] = value
    if value is not MISSING:
        return value
    if name in ("__name__", "__file__"):
        return source.name if name == "__name__" else source.path
    return exception_class(name) or External(f"builtins.{name}" if hasattr(builtins, name) else name)


def global_value(run: Run, source: Source, name: str, before: int) -> Value:
    """What a module-level name holds before the statement at a position, or MISSING."""
    with source.making(name):
        return _global_value(run, source, name, before)


def _global_value(run: Run, source: Source, name: str, before: int) -> Value:
    top = source.top_level
    binders = [position for position in top.binders.get(name, ()) if position < before]
    if not binders:
        return _for_annotations(run, source, name) if name in top.for_annotations else _star_imported(run, source, name)
    if before == END and name in top.variables:
        return _variable(run, source, name)
    value: Value = MISSING
    is_rebound = before == END and _is_rebound(source, name, binders)
    while binders and value is MISSING:
        position = binders.pop()
        value = _run_statement(run, source, position, name).get(name, MISSING)
    if isinstance(value, Store):
        for changer in top.changers.get(name, ()):
            if position < changer < before:
                _run_statement(run, source, changer, name)
    if before != END or value is MISSING:
        return value
    if name in top.variables:  # its own statement has come to need it
        return _variable(run, source, name)
    if source.first_party and top.is_dynamic and not isinstance(value, (Source, External, Routine, Class)):
        value = Unknown(f'code that is not followed may have assigned "{name}"')
    is_shared = _is_mutable(value) and f"{source.name}.{name}" not in registry.MEMO_TABLES
    if not (is_rebound or (is_shared and top.writers(name))):
        top.scope.cells[name] = _settled(name, value) if is_shared or not _is_mutable(value) else value
        return value
    top.variables[name] = _after_import(run, source, name, value) if source.first_party else MISSING
    return _variable(run, source, name)


def _is_mutable(value: Value) -> bool:
    return isinstance(value, (List, Keyed)) or (isinstance(value, Instance) and not value.cls.frozen)


def _after_import(run: Run, source: Source, name: str, value: Value) -> Value:
    """A global that functions change, once the module's own statements have called those. MISSING if not known."""
    top = source.top_level
    users = top.users_on_import(top.writers(name))
    if users and name in top.declared_global:
        return MISSING
    top.variables[name] = value
    for position in users:
        _run_statement(run, source, position, name)
    return value if top.unfollowed.isdisjoint(users) else MISSING


def _variable(run: Run, source: Source, name: str) -> Value:
    """A global that has several values over time. Only a run that sees every change can know it."""
    top, followed = source.top_level, run.imports.followed
    value, writers = top.variables[name], top.writers(name)
    is_importing = run.purpose is Purpose.IMPORT and run.frames[0].scope.source is source
    if value is not MISSING:
        if (is_importing and writers and name not in top.declared_global) or (run.whole_program and not writers):
            return value
        if followed is not None and (source, name) in followed:
            return value
        if run.whole_program and followed is not None and not _may_change_on_import(run, source, {name, *writers}):
            return followed.setdefault((source, name), value)
    return run.state(_unknown_globals).setdefault((source, name), Unknown(f'the global "{name}" is changed elsewhere'))


def _unknown_globals() -> dict[tuple[Source, str], Unknown]:
    return {}


def _may_change_on_import(run: Run, source: Source, names: set[str]) -> bool:
    """Whether another module may use these names of one as it is imported, which is not followed."""
    loaded = run.report.loaded
    return any(other is not source for other in loaded.others_that_spell(*names)) or loaded.is_incomplete(source)


def _for_annotations(run: Run, source: Source, name: str) -> Value:
    return _run_statement(run, source, source.top_level.for_annotations[name], name).get(name, MISSING)


def _star_imported(run: Run, source: Source, name: str) -> Value:
    for statement in reversed(source.top_level.star_imports) if source not in run.imports.searching else ():
        module = import_module(run, statement.module or "", source, statement.level)
        run.imports.searching.append(source)
        value = registry.lookup(f"{module.name}.{name}") if isinstance(module, External) else MISSING
        if isinstance(module, Source):
            value = global_value(run, module, name, END)
        run.imports.searching.pop()
        if value is not MISSING:
            return value
    return MISSING


def _is_rebound(source: Source, name: str, binders: list[int]) -> bool:
    """Whether functions may see different values of a global at different times."""
    if name in source.top_level.declared_global:
        return True
    statements = [source.top_level.statements[position] for position in binders]
    if any(isinstance(statement, (ast.For, ast.While)) for statement in statements):
        return True
    bindings = [statement for statement in statements if not isinstance(statement, (ast.Import, ast.ImportFrom))]
    blocks = [statement for statement in bindings if isinstance(statement, (ast.If, ast.With))]
    if source.first_party and len(bindings) < len(statements) and name in assigned_names(blocks):
        return True
    wraps_a_definition = (
        len(bindings) == 2 and isinstance(bindings[0], ast.FunctionDef) and isinstance(bindings[1], ast.Assign)
    )
    return source.first_party and len(bindings) > 1 and not wraps_a_definition


def _settled(name: str, value: Value) -> Value:
    """A global as functions see it: what its methods change, or are there to fill, is not known."""
    mutable = _is_mutable(value)
    if mutable and isinstance(value, Instance):
        for field in [field for field in value.attributes() if is_reassigned(value.cls, field)]:
            value.cells[field] = Unknown(f'the methods of the global "{name}" change "{field}"')
    owns_state = isinstance(value, (Class, Instance)) and mutable != isinstance(value, Class)
    for held in value.cells.values() if owns_state and isinstance(value, Store) else [value]:
        _forget_if_empty(held)
    return value


def _forget_if_empty(value: Value) -> None:
    if isinstance(value, (List, Keyed)) and not value.cells[CONTENTS]:
        value.cells[CONTENTS] = (Variadic(),) if isinstance(value, List) else None


def _run_statement(run: Run, source: Source, position: int, name: str) -> Keywords:
    """Run one top-level statement, once, apart from the path that asked for it."""
    top = source.top_level
    statement = top.statement(position)
    if isinstance(statement, ast.ImportFrom):
        # Each name on its own, or one line of a package's index would read all that it exports.
        alias = next(alias for alias in statement.names if (alias.asname or alias.name) == name)
        # Only the first run to need the name comes this way, so nothing of it may show in the run.
        gaps = run.path.gaps
        value = imported_name(run, source, statement, alias.name)
        run.path.rewind(gaps)
        return {name: value}
    with source.making(position):
        if position not in top.results:
            _run_apart(run, source, position)
    return top.results[position]


def _run_apart(run: Run, source: Source, position: int) -> None:
    top = source.top_level
    statement = top.statement(position)
    top.results[position] = {bound: Unknown("its definition is circular") for bound in bound_names(statement)}
    with timeless(), run.heap.as_imported() if source.first_party else nullcontext():
        scope = Scope(source, None, {})
        scope.position, scope.closure = position, top.scope
        importer = run.aside(scope, Purpose.IMPORT, limits.IMPORT_STEPS)
        try:
            importer.run_block([statement])
            top.results[position] = scope.cells
            # Such a registry is filled by decorators, which run only if their definitions are needed.
            for bound in top.passed & scope.cells.keys() if source.first_party else ():
                _forget_if_empty(scope.cells[bound])
        except (Failure, limits.OutOfSteps):
            top.unfollowed.add(position)
            top.results[position] = {
                bound: Unknown("its definition could not be followed") for bound in top.results[position]
            }


def imported_name(run: Run, importer: Source, statement: ast.ImportFrom, name: str) -> Value:
    module = import_module(run, statement.module or "", importer, statement.level)
    if not isinstance(module, Source):
        return run.get_attribute(module, name)
    key = (module, name)
    if key in run.imports.searching:
        # A package's index imports its own submodule of that name, or the imports go round in a circle.
        return _submodule(run, module, name)
    run.imports.searching.append(key)
    try:
        return module_attribute(run, module, name)
    finally:
        run.imports.searching.pop()
