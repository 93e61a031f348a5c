"""The examples, and the docs that show findings, are held to what the checker really says."""

import re
import runpy
from pathlib import Path

import pytest

from mypy_jaxshape.interpreter import limits
from mypy_jaxshape.values import MAX_ITEMS, Code
from mypy_jaxshape.values.joining import DEEPEST_LISTS
from tests.support import assert_names, checked_file, findings, shared_project

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted(path.parent.name for path in ROOT.glob("examples/*/mistake.py"))
SECTIONS = dict(re.findall(r"(?ms)^## (jax-\w+)$(.*?)(?=^## |\Z)", (ROOT / "docs/errors.md").read_text()))


def as_mypy_prints(name, found):
    return "".join(
        f"{name}:{finding.span.line}: error: {finding.message}  [{finding.code}]\n"
        + "".join(f"{name}:{finding.span.line}: note: {note.text}\n" for note in finding.notes)
        for finding in found
    )


def checked(name, twin):
    return checked_file(shared_project(), str(ROOT / "examples" / name / twin)).findings


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_mistake_gets_the_message_that_is_shown_and_its_repair_gets_none(name):
    (finding,) = checked(name, "mistake.py")
    assert as_mypy_prints(f"{name}/mistake.py", [finding]) in (ROOT / "examples/README.md").read_text()
    assert not checked(name, "repaired.py")


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_mistake_really_raises_and_its_repair_runs(name):
    with pytest.raises((TypeError, ValueError, AssertionError)) as raised:
        runpy.run_path(str(ROOT / "examples" / name / "mistake.py"), run_name="__main__")
    assert_names(checked(name, "mistake.py")[0], raised.value)
    runpy.run_path(str(ROOT / "examples" / name / "repaired.py"), run_name="__main__")


@pytest.mark.parametrize("code", Code)
def test_each_code_has_an_example_and_a_repair(code):
    mistake, shown, repair = re.findall(r"(?ms)^```\w+\n(.*?)^```", SECTIONS[code])
    program = f"import jax, jax.numpy as jnp, optax\n{mistake}"
    assert [finding.code for finding in findings(program)] == [code]
    assert as_mypy_prints("train.py", findings(program)) == shown
    repaired = re.sub(r".*  # .*\n", repair, program)
    assert not findings(repaired)
    exec(repaired, {})


def test_the_docs_list_every_exception_that_a_rule_names():
    rules = "".join(path.read_text() for path in ROOT.glob("mypy_jaxshape/libraries/**/*.py"))
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/errors.md").read_text())
    assert set(re.findall(r'"([A-Z]\w+(?:Error|NotFound))"', rules)) <= set(listed)


def test_the_readme_shows_real_findings(tmp_path):
    *files, shown = re.findall(r"(?ms)^```\w+\n(.*?)^```", (ROOT / "README.md").read_text())[:4]
    for text in files:
        (tmp_path / text.split()[1]).write_text(text)
    found = checked_file(shared_project(), tmp_path / "train.py").findings
    assert "".join(as_mypy_prints(Path(one.where.path).name, [one]) for one in found) == shown


def test_the_limits_are_those_in_the_docs():
    stated = re.findall(r"(?m)\| ([\d,]+) \|$", (ROOT / "docs/limits.md").read_text())
    names = """PROGRAM_STEPS TEST_STEPS CASES_STEPS FUNCTION_STEPS LINE_STEPS REPEAT_STEPS PLAIN_STEPS IMPORT_STEPS
        CALL_DEPTH RECURSION_DEPTH RECURSIVE_CALLS UNROLLED_ROUNDS"""
    real = [*(getattr(limits, name) for name in names.split()), MAX_ITEMS, DEEPEST_LISTS]
    real += [limits.INTEGER_BITS, limits.TEXT_LENGTH]
    assert stated == [f"{limit:,}" for limit in real]
