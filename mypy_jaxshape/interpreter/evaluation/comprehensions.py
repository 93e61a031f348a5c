"""Comprehensions and generator expressions."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mypy_jaxshape.interpreter.evaluation import lazy, loops
from mypy_jaxshape.interpreter.evaluation.branching import branch
from mypy_jaxshape.interpreter.source.functions import Scope
from mypy_jaxshape.interpreter.state.frames import Frame
from mypy_jaxshape.values import Collected, Failure, Items, Value, concatenate

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def _comprehend(run: Run, node: Comprehension, scope: Scope, first: Value) -> Items:
    """`first` is the outermost iterable."""
    results, frame = Collected(), run.frame

    def clause(place: int, tests: Sequence[ast.expr]) -> Value:
        if tests:
            return branch(run, tests[0], lambda: clause(place, tests[1:]), lambda: None)
        if place == len(node.generators):
            item = (
                (run.evaluate(node.key), run.evaluate(node.value))
                if isinstance(node, ast.DictComp)
                else run.evaluate(node.elt)
            )
            run.set_items(results, concatenate(results.items, (item,)))
            return None
        generator = node.generators[place]
        iterable = run.evaluate(generator.iter) if place else first
        run.at(generator.iter, (iterable,))

        def one(item: Value) -> Value:
            run.assign(generator.target, item)
            return clause(place + 1, generator.ifs)

        return loops.over_items(run, run.iterate(iterable), one)

    outer, frame.scope = frame.scope, Scope(scope.source, scope, {}, scope.prefix)
    try:
        clause(0, ())
    finally:
        frame.scope = outer
    return results.items


def collected(run: Run, node: Comprehension) -> Items:
    return _comprehend(run, node, run.frame.scope, run.evaluate(node.generators[0].iter))


def generator_expression(run: Run, node: ast.GeneratorExp) -> Value:
    maker, scope, first = run.frame, run.frame.scope, run.evaluate(node.generators[0].iter)

    def produce(run: Run) -> Items:
        caller, operation = run.frame, (run.frame.node, run.frame.operands)
        if caller is not maker:
            run.frame = Frame(scope, maker.function, run.report.owns(scope.source), run.path.branch_depth)
            run.frames.append(run.frame)
        try:
            items = _comprehend(run, node, scope, first)
        except Failure as failure:
            if caller is not maker and failure.finding is None:
                run.prepare(failure)
            raise
        finally:
            if caller is not maker:
                run.frames.pop()
                run.frame = caller
        caller.node, caller.operands = operation
        return items

    return lazy.generator(node, scope, produce, (first,))
