"""jaxtyping's grammar as contracts."""

import textwrap

import jax
import jaxtyping
import pytest

from mypy_jaxshape.values import DTYPES
from tests.support import IMPORTS, check, findings


def test_calls_are_checked_against_the_signature():
    check("""
        def f(x: Float[Array, "*batch n"], y: Float[Array, "*batch #n 2"], i: Int[Array, "_ ..."] | None = None): ...
        f(jnp.ones((4, 3)), jnp.ones((4, 1, 2)), jnp.arange(2))
        f(jnp.ones((4, 3)), jnp.ones((5, 3, 2)))  # E: jax-annotation: "*batch" axes are [5]
        f(jnp.ones(3), jnp.ones((4, 2)))  # E: jax-annotation: axis 0 is 4, but "n" is 3 in "x"
        f(jnp.ones(3), jnp.ones((3, 3)))  # E: jax-annotation: is 3, not 2
        f(jnp.arange(3), jnp.ones((3, 2)))  # E: jax-annotation: its dtype is int32, not Float
        f(jnp.ones(3), jnp.ones((3, 2)), jnp.int32(1))  # E: jax-annotation: 0 axes, not at least 1
    """)


def test_formulas_fields_and_documented_sizes():
    check("""
        class Head:
            def __init__(self, n):
                self.n = n
            def __call__(self, x: Float[Array, "rows=2 a"], y: Float[Array, "2*a-1 {self.n}"]): ...
        Head(4)(jnp.ones((2, 3)), jnp.ones((5, 4)))
        Head(4)(jnp.ones((2, 3)), jnp.ones((6, 4)))  # E: jax-annotation: "2*a-1" is 5
        Head(7)(jnp.ones((2, 3)), jnp.ones((5, 4)))  # E: jax-annotation: "{self.n}" is 7
    """)


def test_aliases_nesting_unions_and_quotes():
    check("""
        from typing import TYPE_CHECKING, Annotated, Optional, Union
        if TYPE_CHECKING:
            import jaxtyping as jt
        Image = Float[Array, "h w"]
        def f(a: "Shaped[Image, 'b']", b: Union["jt.Float[Array, 'h']", Optional[Annotated[Image, 1]]]): ...
        f(jnp.ones((1, 2, 3)), jnp.ones(2)), f(jnp.ones((1, 2, 3)), None), f(jnp.ones((1, 2, 3)), jnp.ones((2, 3)))
        f(jnp.ones((2, 3)), None)  # E: jax-annotation
        f(jnp.ones((1, 2, 3)), jnp.ones(3))  # E: jax-annotation
    """)


def test_trees_and_containers():
    check("""
        def f(a: PyTree[Float[Array, "?n"], "T"], b: PyTree[Float[Array, "?n"], "T"]): ...
        def g(xs: list[Float[Array, "n"]], pair: tuple[Int[Array, ""], int], *rest: Float[Array, "n"]): ...
        u, v = jnp.ones(2), jnp.ones(3)
        f([u, v], [u, v]), g([u, u], (1, 2), u)
        f([u, v], [v, v])  # E: jax-annotation: "b[0]"
        f([u, v], (u, v))  # E: jax-annotation: its structure is not "T"
        g([u, v], (1, 2))  # E: jax-annotation: "xs[1]"
        g([u], (1, 2), v)  # E: jax-annotation
    """)


def test_a_body_is_checked_on_its_own_with_rigid_names():
    check("""
        def a(x: Float[Array, "n d"], y: Float[Array, "m d"]):
            return x @ y  # E: jax-shape
        def b(x: Float[Array, "n d"]) -> Float[Array, "n"]:
            return x.sum(0)  # E: jax-annotation: the result of "b"
        def c(x: Float[Array, "n"], y: Float[Array, "m"]) -> Float[Array, "k"]:
            assert x.shape == y.shape
            return x + y
        def d(x: Float[Array, "n"], mask: Bool[Array, "n m"] | None) -> Float[Array, "2*n"]:
            if mask is not None:
                mask @ x  # E: jax-shape
            y: Float[Array, "n 1"] = x  # E: jax-annotation: the annotation of "y"
            return jnp.concatenate([x, x])
    """)


def test_fields_are_contracts_too():
    check("""
        from dataclasses import dataclass
        @dataclass
        class Layer:
            weight: Float[Array, "out inputs"]
            bias: Float[Array, "out"]
            def other(self, x: Float[Array, "k"]):
                return self.weight @ x
            def __call__(self, x: Float[Array, "inputs"]):
                return x @ self.weight  # E: jax-shape
        Layer(jnp.ones((2, 3)), jnp.ones(3))  # E: jax-annotation: the field "bias"
    """)


def test_a_false_annotation_is_reported_once_and_the_values_go_on():
    check("""
        def f(x: Float[Array, "num states"]) -> Float[Array, "num states"]:
            return x
        y = f(jnp.ones(3))  # E: jax-annotation
        z = y + 1  # S: float32[3]
    """)


def test_loose_annotations_and_other_libraries_are_accepted():
    check("""
        import kauldron.typing as kt
        def f(r: float, x: Float[Array, ...], y: Float[Array, "k+1"], z: kt.Float["a, b"], s: Float[Array, ""]): ...
        f(jnp.float32(1), jnp.ones(2), jnp.ones(3), jnp.ones(4), 1)
    """)


def test_a_stub_beside_a_module_gives_its_contracts(tmp_path):
    from mypy_jaxshape.interpreter import Project
    from tests.support import checked_file

    (tmp_path / "kernels.py").write_text("import native\ndef blur(image):\n    return native.blur(image)\n")
    (tmp_path / "kernels.pyi").write_text(
        'from jaxtyping import Array, Float\ndef blur(image: Float[Array, "h w"]) -> Float[Array, "h-2 w-2"]: ...\n'
    )
    (tmp_path / "main.py").write_text(
        "import jax.numpy as jnp, kernels\nkernels.blur(jnp.ones((5, 5))) + jnp.ones(5)\nkernels.blur(jnp.ones(5))\n"
    )
    found = checked_file(Project(), str(tmp_path / "main.py")).findings
    assert [(finding.span.line, finding.code) for finding in found] == [(2, "jax-shape"), (3, "jax-annotation")]


MALFORMED = {
    "a, b": "comma",
    "*a *b": "more than one variadic",
    "a...": "joined",
    "a#": "follows the axis",
    "##a": "twice",
    "#_": "anonymous and broadcastable",
    "*3": "needs a name",
    "?a+1": "needs a name",
}


@pytest.mark.parametrize("shape", MALFORMED)
def test_each_slip_in_the_grammar_has_its_own_message(shape):
    with pytest.raises(ValueError):
        jaxtyping.Float[jax.Array, shape]
    for place in ("def f(x: {}): ...", "class A:\n    x: {}", "x: {} = 1", "Alias = {}"):
        (finding,) = findings("from jaxtyping import Array, Float\n" + place.format(f'Float[Array, "{shape}"]'))
        assert finding.code == "jax-annotation" and MALFORMED[shape] in finding.message


def test_an_annotation_needs_an_array_type_and_a_string():
    check("""
        def f(
            x: Float["n"],  # E: jax-annotation: takes an array type and a shape
            y: Float[Array, 3],  # E: jax-annotation: must be a string
            z: Bool[Float[Array, "a"], "b"],  # E: jax-annotation: no dtype is both
            t: PyTree[int, "a, b"],  # E: jax-annotation: is no structure
        ): ...
    """)


def test_a_finding_that_rests_on_a_result_annotation_says_so():
    helper = textwrap.dedent("""
        def score(model, x) -> Float[Array, "3"]:
            return model(x)

        def total(model, xs):
            return lax.scan(lambda sum, x: (sum + score(model, x), None), 0.0, xs){}
    """)
    check(helper.format('  # E: jax-branch: rests on the annotation of the result of "score"'))
    check(
        """
        from helper import score, total

        def f(model):
            total(model, jnp.ones(4))
            score(model, jnp.ones(4)) + jnp.ones(2)  # E: jax-shape: rests on the annotation
            jnp.ones(3) + jnp.ones(2)  # E: jax-shape
        """,
        helper=IMPORTS + helper.format("  # E: jax-branch"),
    )


def test_a_result_annotation_that_was_reported_is_not_believed_again():
    check("""
        def edge(x, known) -> Float[Array, ""]:
            if known:
                return jnp.ones(1)  # E: jax-annotation
            return x.compute()

        def faces(x):
            return jnp.concatenate([edge(x, False), jnp.ones(3)])
    """)


def test_dtypes_go_by_jaxtypings_names():
    assert all(hasattr(jaxtyping, dtype.jaxtyping_name) for dtype in DTYPES.values())
    check("""
        from jaxtyping import Float8e4m3fn, UInt8
        def f(x: UInt8[Array, "n"], y: Float8e4m3fn[Array, "n"]):
            z = y  # S: float8_e4m3fn[n]
            f(y, y)  # E: jax-annotation: UInt8[Array, "n"]
    """)


def test_a_failure_that_rests_on_a_callees_parameter_points_at_the_annotation():
    check("""
        def phase(f: Float[Array, "n"]):
            return 2 * f
        def slope(cutoff):
            return jax.grad(phase)(cutoff)  # E: jax-grad: rests on the annotation of "f" on line 3
    """)


def test_a_record_may_be_one_slice_of_what_it_declares():
    check("""
        from typing import NamedTuple

        class State(NamedTuple):
            tokens: Int[Array, "batch length"]
            done: Bool[Array, "batch"]

        def mapped(state: State):
            return lax.cond(state.done, lambda: state.tokens, lambda: state.tokens + 1)

        def slip(state: State):
            return lax.cond(state.tokens > 0, lambda: 0, lambda: 1)  # E: jax-branch
    """)


def test_no_annotation_counts_while_jax_rebuilds_a_record():
    check("""
        from typing import NamedTuple
        @jax.tree_util.register_pytree_node_class
        class Lens(NamedTuple):
            focus: Float[Array, ""]
            def tree_flatten(self) -> tuple[tuple[Float[Array, ""]], None]:
                return (self.focus,), None
            @classmethod
            def tree_unflatten(cls, aux, children: tuple[Float[Array, ""]]):
                return cls(*children)
        stacked = jax.vmap(Lens)(jnp.ones(3)).focus  # S: float32[3]
        jax.tree.leaves(jax.tree.map(jnp.isfinite, Lens(jnp.ones(()))))
        Lens.tree_unflatten(None, (jnp.ones(3),))  # E: jax-annotation
    """)


def test_a_tree_that_is_none_may_be_what_a_condition_tests():
    check("""
        def put(tree: PyTree[Array, "T"], values: PyTree[Array, "T"]):
            return tree
        if np.full(4, False)[0]:
            put(None, {"w": jnp.ones(2)})
        put([jnp.ones(2)], {"w": jnp.ones(2)})  # E: jax-annotation: its structure is not "T" of "tree"
    """)


def test_a_function_that_is_annotated_as_an_array_may_be_mapped():
    check("""
        def apply(rows: jax.Array, function: jax.Array):
            return jax.vmap(function)(rows), lax.cond(True, function, function, rows)
        jax.vmap(jnp.ones(3))  # E: jax-call: needs a function
    """)


def test_the_leading_axes_of_a_field_may_be_those_of_a_stack():
    check("""
        import equinox as eqx
        class Linear(eqx.Module):
            weight: Float[Array, "i o"]
        def gates(layers: Linear):
            return jnp.ones(layers.weight.shape[:-2]).at[..., :1].set(0)
    """)
