"""Checking calls, results, fields and variables against their annotations."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from mypy_jaxshape.annotations import ArrayHint, Hint, Mismatch
from mypy_jaxshape.interpreter.contracts.from_annotations import Claim, declare, improve, new_bindings
from mypy_jaxshape.interpreter.contracts.reading import (
    RESULT,
    Contract,
    assuming,
    contracts_of,
    field_grounds,
    field_hint,
)
from mypy_jaxshape.interpreter.source.functions import Function, Scope
from mypy_jaxshape.values import (
    MISSING,
    MORE_ATTRIBUTES,
    Array,
    Class,
    Code,
    Declaration,
    Dict,
    Dim,
    Failure,
    Grounds,
    Instance,
    Keywords,
    List,
    Size,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


def fits(run: Run, hint: ArrayHint, value: Value) -> bool | None:
    return False if not isinstance(value, Array) or new_bindings(run, {}).match(hint, value, "") else None


class BoundContract:
    """One call's contract, with the names that its arguments have bound."""

    def __init__(self, run: Run, name: str, contract: Contract, variables: Keywords) -> None:
        self.run = run
        self.name = name
        self.contract = contract
        self.bindings = new_bindings(run, dict(variables))
        self.broken = False

    def claim(self, name: str, declaration: Declaration | None = None) -> Claim:
        """For a parameter, or for the `RESULT`."""
        owner = "the result" if name == RESULT else f'"{name}"'
        return Claim(self.bindings, owner, self.contract.assumptions.get(name, ()), declaration)

    def check_arguments(self, variables: Keywords, defaults: Keywords) -> tuple[str, Mismatch] | None:
        for name, hint in self.contract.parameters.items():
            value = variables.get(name, MISSING)
            if value is not defaults.get(name, MISSING) and (mismatch := self.bindings.match(hint, value, f'"{name}"')):
                return name, mismatch
        return None

    def fill_in(self, variables: Keywords) -> None:
        for name, hint in self.contract.parameters.items():
            if name in variables and hint.shaped:
                variables[name] = improve(self.run, hint, variables[name], self.claim(name))

    def check_result(self, value: Value) -> None:
        # A name that only the result has may stand for another size at each `return`.
        if not self.broken and (mismatch := self.bindings.copy().match(self.contract.result, value, "the result")):
            self.broken = True
            place = f'the result{mismatch.path} of "{self.name}"'
            _contradicted(self.run, mismatch, place, {}, self.claim(RESULT).grounds)

    def improve(self, result: Value) -> Value:
        # What a program loads has the axes that it is declared with, and nothing else says how long they are.
        declaration = declare(self.run) if self.run.whole_program else None
        self.bindings.declared.clear()
        return (
            result if self.broken else improve(self.run, self.contract.result, result, self.claim(RESULT, declaration))
        )


def _contradicted(run: Run, mismatch: Mismatch, place: str, variables: Keywords, grounds: Grounds) -> None:
    """Report a false annotation of the user's, once, and only where the project's own code contradicts it."""
    annotation = grounds[0].annotation if grounds else None
    if not run.frame.checked:
        return
    if annotation and not run.path.suppression_depth:
        first_met = run.report.contradictions.setdefault(annotation, {})
        if first_met.setdefault(mismatch.path + mismatch.reason, run.frame.node) is not run.frame.node:
            return
    failure = _failure(mismatch, place, variables)
    failure.code, failure.contradicts = Code.ANNOTATION, annotation
    run.warn(failure)


def _failure(mismatch: Mismatch, place: str, variables: Keywords) -> Failure:
    others = [value for name, value in variables.items() if mismatch.other == f'"{name}"']
    wanted = f", which is {mismatch.hint}" if isinstance(mismatch.hint, ArrayHint) else ""
    message = f"{{0}} does not fit {place}{wanted}: {mismatch.reason}" + (", which gets {1}" if others else "")
    return Failure(mismatch.code, message, mismatch.value, *others)


def bind_contract(run: Run, function: Function, variables: Keywords) -> BoundContract | None:
    """Check a call's arguments. Those that are not known become what the user's annotations say."""
    if function.contracts is None:
        with function.scope.source.making():
            function.contracts = contracts_of(run, function)
    if not function.contracts or run.tracing.moving_leaves:
        return None
    callee, source = function.name.rpartition("<locals>.")[2], function.scope.source
    bound = [BoundContract(run, callee, contract, variables) for contract in function.contracts]
    misfits = [one.check_arguments(variables, function.defaults) for one in bound]
    fitting = [one for one, misfit in zip(bound, misfits, strict=True) if misfit is None]
    if not fitting and misfits[0]:
        name, mismatch = misfits[0]
        place = f'"{name}{mismatch.path}" of "{callee}"'
        if source.first_party:
            _contradicted(run, mismatch, place, variables, bound[0].claim(name).grounds)
        # A layer's field goes stale when its weights are replaced, so there the source decides.
        elif source.is_stub or not mismatch.is_of_field:
            failure = _failure(mismatch, place, variables)
            failure.explained = True
            raise failure
    if len(fitting) != 1:
        return None
    if run.report.owns(source):
        fitting[0].fill_in(variables)
    return fitting[0]


def check_fields(run: Run, instance: Instance) -> None:
    """For the rules of dataclasses and their kin: check a new instance against its fields' annotations."""
    if run.tracing.moving_leaves:
        return None
    bindings, cls = new_bindings(run, {"self": instance}), instance.cls
    # Transforms add and remove axes of a record's fields, which can have but one annotation.
    may_be_mapped = run.tracing.depth or "_fields" in cls.cells
    is_stacked = bool(run.tracing.depth)
    for name, value in instance.attributes().items():
        # A record may also hold the axes, names or sizes of its fields, as a tree for a transform.
        items = value if isinstance(value, tuple) else value.items if isinstance(value, List) else (value,)
        if not any(isinstance(item, Array) for item in items):
            continue
        mismatch = bindings.match(field_hint(run, cls, name), value, f'"{name}"')
        if mismatch and not (mismatch.is_of_rank and may_be_mapped):
            place = f'the field "{name}{mismatch.path}" of "{cls.short_name}"'
            return _contradicted(run, mismatch, place, instance.attributes(), field_grounds(cls, name))
        is_stacked |= mismatch is not None
    if run.whole_program and run.frame.checked and not is_stacked:
        _fill_fields(run, instance, Claim(bindings, "", (), declare(run)))
    return None


def _fill_fields(run: Run, instance: Instance, shared: Claim) -> None:
    """The data that a program puts in a record has the shapes of its fields."""
    for name, value in instance.attributes().items():
        is_data = (isinstance(value, Unknown) and value.inert) or (isinstance(value, Array) and not value.ranked)
        if is_data and (hint := field_hint(run, instance.cls, name)).shaped:
            claim = shared._replace(owner=f'"{name}"', grounds=field_grounds(instance.cls, name))
            run.heap.write(instance, name, improve(run, hint, value, claim))


def typed_dict(run: Run, cls: Class, made: Dict) -> Dict:
    """Check a new dict against its class. The keys share their axis names."""
    shared = Claim(new_bindings(run, {}), "", (), declare(run) if run.whole_program else None)
    entries = dict(made.entries or {})
    for key, value in entries.items():
        if mismatch := shared.bindings.match(field_hint(run, cls, key), value, f'"{key}"'):
            place = f'the key "{key}{mismatch.path}" of "{cls.short_name}"'
            _contradicted(run, mismatch, place, entries, field_grounds(cls, key))
            return made
    for key, value in entries.items():
        claim = shared._replace(owner=f'"{key}"', grounds=field_grounds(cls, key))
        entries[key] = improve(run, field_hint(run, cls, key), value, claim)
    return Dict(entries) if entries else made


def _scope_sizes() -> dict[Scope, dict[str, tuple[Dim, str]]]:
    """The state of a run: the sizes that the annotations of each scope's variables have named."""
    return {}


def annotated_value(run: Run, hint: Hint, value: Value, node: ast.AnnAssign) -> Value:
    """Check a variable against its annotation. It shares the axis names of the function's signature."""
    if run.tracing.moving_leaves:
        return value
    frame, name = run.frame, ast.unparse(node.target)
    bindings, owner = new_bindings(run, frame.scope.cells), f'"{name}"'
    if frame.bound_contract:
        bindings.sizes = dict(frame.bound_contract.bindings.sizes)
        bindings.shapes = dict(frame.bound_contract.bindings.shapes)
    grounds = assuming(frame.scope, node.annotation, owner)
    if mismatch := bindings.match(hint, value, owner):
        _contradicted(run, mismatch, f'the annotation of "{name}{mismatch.path}"', {}, grounds)
        return value
    named = run.state(_scope_sizes).setdefault(frame.scope, {})
    bindings.sizes = named | bindings.sizes
    bindings.declared.update(size for size, _ in named.values())
    improved = improve(run, hint, value, Claim(bindings, owner, grounds, declare(run) if run.whole_program else None))
    named.update({axis: pair for axis, pair in bindings.sizes.items() if pair[0] in bindings.declared})
    return improved


def stub_result(run: Run, function: Function, bound_contract: BoundContract | None, variables: Keywords) -> Value:
    """What a function gives of which there is only a stub. A constructor keeps its settings as fields."""
    receiver = variables.get(function.receiver or "")
    if function.name.endswith(".__init__") and isinstance(receiver, Instance):
        for name, value in variables.items():
            if isinstance(value, (int, str, tuple, Size)):
                run.heap.write(receiver, name, value)
        run.heap.write(receiver, MORE_ATTRIBUTES, True)
        return None
    unknown = run.unknown(f"the stub of {function.name} gives no shape")
    return bound_contract.improve(unknown) if bound_contract else unknown
