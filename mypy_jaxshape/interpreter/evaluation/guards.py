"""`raise` and `assert`."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from mypy_jaxshape.interpreter.evaluation.exceptions import may_be_caught
from mypy_jaxshape.interpreter.evaluation.text import joined, to_text
from mypy_jaxshape.interpreter.narrowing import shapes
from mypy_jaxshape.interpreter.narrowing.assumptions import sharpen_variables
from mypy_jaxshape.interpreter.source.builtin_types import exception_class
from mypy_jaxshape.interpreter.source.syntax import once_per_node, tests_name
from mypy_jaxshape.values import Array, Code, DType, Failure, Instance, Scalar, Size, Unknown, Value, is_int, show

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run

# Where the values that a library compared do not tell, the first topic in its message gives the finding its code.
_TOPICS = {
    Code.TREE: r"pytree|tree structure",
    Code.DTYPE: r"dtype|integer|floating",
    Code.SHAPE: r"shape|rank|ndim|dimension|axis|axes|size|divisible",
}
_MEASURES = frozenset(["shape", "ndim", "size", "len"])
_NO_MISTAKES = ("SystemExit", "NotImplementedError", "ImportError")


@lru_cache(maxsize=1024)
def _topic(text: str) -> Code | None:
    return next((code for code, words in _TOPICS.items() if re.search(words, text, re.IGNORECASE)), None)


@once_per_node
def _measures(test: ast.AST) -> bool:
    """Whether it reads a shape or a length, or takes a remainder."""
    called = (getattr(node.func, "id", "") for node in ast.walk(test) if isinstance(node, ast.Call))
    parts = {getattr(node, "attr", "") for node in ast.walk(test)}.union(called)
    return not _MEASURES.isdisjoint(parts) or any(isinstance(node, ast.Mod) for node in ast.walk(test))


def _subject(run: Run, test: ast.AST | None) -> Code | None:
    """Whether a test was about shapes or about dtypes, from what it compared."""
    if not isinstance(test, ast.expr):
        return None
    sides = [part for side in run.frame.compared or () for part in (side if isinstance(side, tuple) else (side,))]
    if any(isinstance(side, DType) for side in sides) or any(
        tests_name(node, "dtype") and isinstance(node, ast.Attribute) for node in ast.walk(test)
    ):
        return Code.DTYPE
    sizes = [side for side in sides if is_int(side) or type(side) is Size]
    if sizes == [0, 0]:
        return None  # a test for emptiness
    axes = [size for held in run.frame.scope.cells.values() if isinstance(held, Array) for size in held.dims]
    return Code.SHAPE if _measures(test) or any(size in axes and size != 1 for size in sizes) else None


def _counts(run: Run, test: ast.AST | None) -> bool:
    """The user's own guard counts only when it is about arrays, and the program or a caller has decided it."""
    frame = run.frame
    if not frame.scope.source.first_party:
        # As elsewhere, an unknown condition may be there to test for None.
        return not (run.path.branch_depth and frame.compared and frame.compared[0] is None)
    is_given = run.whole_program or len(run.frames) > 1
    # What is known of an unknown size may only be what is left after a caller has returned for the usual case.
    deciding = run.frames if any(type(side) is Size for side in frame.compared or ()) else [frame]
    is_decided = run.path.branch_depth == frame.branch_depth and not any(one.may_have_left() for one in deciding)
    return is_given and is_decided and _subject(run, test) is not None


def _thrown(run: Run, exception: Value, name: str, text: str, test: ast.AST | None) -> Failure:
    failure = Failure(Code.CALL, name, raises=name)
    failure.thrown, failure.silent = exception, may_be_caught(run, exception) or not _counts(run, test)
    if not failure.silent:
        text = " ".join(text.split()) or (f"{ast.unparse(test)} decides so" if isinstance(test, ast.expr) else "")
        failure.said = "" if run.frame.scope.source.first_party else text
        failure.code = _topic(failure.said) or _subject(run, test) or Code.CALL
        failure.message = f"{name}: {text[:300]}".rstrip(": ")
        failure.about(*(run.frame.compared or ()), *run.frame.scope.cells.values() if run.frame.function else ())
    return failure


def _text_of(values: Value) -> str:
    text = joined([to_text(value) for value in values]) if isinstance(values, tuple) else ""
    return text.text if isinstance(text, Scalar) else text


def run_raise(run: Run, node: ast.Raise) -> Value:
    test = run.frame.node
    exception: Value = Unknown("an exception is raised again")
    arguments: Value = ()
    if isinstance(node.exc, ast.Call):
        # The constructor is not run: it only words a message.
        exception = run.evaluate(node.exc.func)
        if run.frame.checked or _counts(run, test):
            arguments = run.evaluate(ast.copy_location(ast.Tuple(node.exc.args, ast.Load()), node))
    elif node.exc:
        exception = run.evaluate(node.exc)
    if isinstance(exception, Instance):
        exception, arguments = exception.cls, exception.cells.get(".arguments")
    name = getattr(exception, "name", "Exception").rpartition(".")[2]
    run.at(node)
    failure = _thrown(run, exception, name, _text_of(arguments), test)
    failure.silent |= isinstance(exception, Unknown) or name in _NO_MISTAKES
    raise failure


def run_assert(run: Run, node: ast.Assert) -> None:
    run.frame.compared = None
    condition = run.evaluate(node.test)
    run.at(node.test, (condition,))
    answer = run.truth(condition)
    if answer is None:
        run.assume(condition, True)
        shapes.from_truth(run, node.test, True)
        sharpen_variables(run)
    elif not answer:
        compared = run.frame.compared
        text = _text_of((run.evaluate(node.msg),)) if node.msg else f"{ast.unparse(node.test)} is false"
        if compared and not node.msg and run.frame.checked and isinstance(node.test, ast.Compare):
            text += f": it compares {show(compared[0])} with {show(compared[1])}"
        run.frame.compared = compared
        run.at(node.test)
        raise _thrown(run, exception_class("AssertionError"), "AssertionError", text, node.test)
