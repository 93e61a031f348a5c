"""Hostile programs end within the limits, and nothing in a program is ever run."""

import subprocess
import sys

import pytest

from mypy_jaxshape.project.parsing import Unreadable
from tests.support import check, findings

ENDLESS = {
    "missing import": "import nowhere.at.all as n\nfrom .gone import x\nn.f(x)",
    "unbounded recursion": "def f(x):\n    return f(x + 1)\nf(0)",
    "branching recursion": "def f(n):\n    return 1 if n < 2 else f(n - 1) + f(n - 2)\nf(100), f(int(input()))",
    "while True": "def spin():\n    n = 0\n    while True:\n        n += 1\n        yield n\nx = next(spin())",
    "huge range": "total = 0\nfor i in range(10**9):\n    total += i\nx = list(range(10**30))",
    "huge power": "x = 10**10**10\ny = 1 << 10**12",
    "huge list": "x = [0] * 10**12\ny = sum(x), 'a' * 10**12, f'{1:>999999999999}', jnp.array(x)",
    "doubling": "x, s, n = [0], 'a', 3\nfor _ in range(100):\n    x, s, n = x + x, s + s, n * n",
    "shared tuples": "t = u = (1,)\nfor _ in range(60):\n    t, u = (t, t), (u, u)\nx = {t: t == u}",
    "cycles": "a = []\na.append(a)\nb = {}\nb[0] = b\njax.tree.leaves(a), str(b), a == a",
    "self-referential alias": "A = 'list[A]'\ndef f(x: A): ...",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_the_check_goes_on_after_it(name):
    check(f"{ENDLESS[name]}\njnp.ones(2) + jnp.ones(3)  # E: jax-shape")


def test_work_past_the_step_limit_costs_only_that_entry_point():
    check("""
        for a in range(100):
            for b in [*range(a), "b"]:
                for c in [*range(100), "c"]:
                    for d in [*range(100), "d"]:
                        pass
        def f():
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
    """)


@pytest.mark.parametrize("text", ["def f(:", "x = " + "[" * 1000 + "]" * 1000, "x = '\0'", "x = " + "-" * 10**5 + "1"])
def test_what_does_not_parse_is_refused(text):
    with pytest.raises(Unreadable):
        findings(text)


def test_nothing_is_imported_executed_or_evaluated(tmp_path):
    trap = "open('ran', 'w')"
    (tmp_path / "helper.py").write_text(f"{trap}\nSIZE = 3\n")
    (tmp_path / "main.py").write_text(
        f"import flax.linen, flax.nnx, optax, equinox, numpy, helper, jax.numpy as jnp\n"
        f"from jaxtyping import Array, Float\n{trap}\n"
        f'def f(x: "{trap}", y: Float[Array, "{{{trap.replace(" ", "")}}} {trap.replace(" ", "")}"]): ...\n'
        f"f(1, jnp.ones((2, 2)))\noptax.l2_loss(jnp.ones(helper.SIZE), jnp.ones(2))\n"
    )
    probe = """
import ast, sys, tokenize
from mypy_jaxshape.analysis import analyse
from mypy_jaxshape.interpreter import Project, registry
from mypy_jaxshape.libraries.silent import discarded
registry.load_everything()
ast.unparse(ast.Pass())  # Python 3.14 imports its code on first use
executed = []
sys.addaudithook(lambda event, args: executed.append(args) if event == "exec" else None)
found = analyse(Project(), "main.py").result.findings
loaded = {"jax", "numpy", "jaxtyping", "flax", "optax", "equinox", "helper"} & sys.modules.keys()
print([str(finding.code) for finding in found], sorted(loaded), executed)
"""
    done = subprocess.run([sys.executable, "-c", probe], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "['jax-shape'] [] []\n"
    assert not (tmp_path / "ran").exists()


def test_a_tree_that_grows_in_a_loop_and_points_back_at_itself():
    check("""
        class Cell:
            def __init__(self, above):
                self.above, self.below = above, []
        def grow(links):
            todo = [Cell(None)]
            while todo:
                cell = todo.pop()
                for link in links:
                    if link:
                        todo.append(Cell(cell))
                        cell.below.append(todo[-1])
        grow(input())
        def f():
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
    """)


def test_lists_that_a_loop_puts_into_each_other_stay_few():
    check("""
        def push(stack, item, count):
            stack.append(item)
            if count != "":
                stack.extend([[]] * (int(count) - 1))
        stacks, count = [[], []], ""
        for char in input():
            if char.isdigit():
                count += char
            elif char not in "$%":
                push(stacks[0], 1.0, count)
            else:
                for level in range("$%".index(char) + 1):
                    push(stacks[level + 1], stacks[level], count)
                    stacks[level] = []
        jnp.ones(2) + jnp.ones(3)  # E: jax-shape
    """)
