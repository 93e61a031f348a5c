"""Tests give a library its sizes, and a jitted function on its own has traced arguments."""

import textwrap

import pytest

from tests.support import check

LIBRARY = """
import jax.numpy as jnp
def project(x):
    return x @ jnp.ones((4, 2)){mark}
"""
IMPORTS = "import chex, pytest, unittest, jax.numpy as jnp; from absl.testing import parameterized; from lib import *"
TESTS = {
    "plain": "def test_it():\n    project(jnp.ones(WIDTH))",
    "method": "class TestIt:\n    def test_it(self):\n        project(jnp.ones(WIDTH))",
    "fixtures": """
        @pytest.fixture
        def width():
            return WIDTH
        @pytest.fixture
        def x(width):
            yield jnp.ones(width)
        def test_it(x):
            project(x)
    """,
    "fixture with parameters": """
        @pytest.fixture(params=[4, WIDTH])
        def x(request):
            return jnp.ones(request.param)
        def test_it(x):
            project(x)
    """,
    "parametrize": """
        @pytest.mark.parametrize("rows", [1, 2])
        @pytest.mark.parametrize("width, scale", [(4, 1.0), pytest.param(WIDTH, 2.0)])
        def test_it(rows, width, scale):
            project(jnp.ones((rows, width)) * scale)
    """,
    "setUp": """
        class It(unittest.TestCase):
            def setUp(self):
                super().setUp()
                self.x = jnp.ones(WIDTH)
            def test_it(self):
                project(self.x)
    """,
    "parameters": """
        class It(parameterized.TestCase):
            @parameterized.parameters((4,), {"width": WIDTH})
            def test_it(self, width):
                project(jnp.ones(width))
    """,
    "named parameters": """
        class It(parameterized.TestCase):
            @parameterized.named_parameters(("first", 4), ("second", WIDTH))
            def test_it(self, width):
                project(jnp.ones(width))
    """,
    "product": """
        class It(parameterized.TestCase):
            @parameterized.product(rows=[1, 2], width=[4, WIDTH])
            def test_it(self, rows, width):
                project(jnp.ones((rows, width)))
    """,
    "variants": """
        class It(chex.TestCase):
            @chex.variants(with_jit=True, without_jit=True)
            def test_it(self):
                self.variant(project)(jnp.ones(WIDTH))
    """,
}


@pytest.mark.parametrize("kind", TESTS)
@pytest.mark.parametrize(("width", "mark"), [("4", ""), ("3", "  # E: jax-shape")])
def test_a_test_gives_its_sizes(kind, width, mark):
    check(textwrap.dedent(TESTS[kind]).replace("WIDTH", width), IMPORTS, lib=LIBRARY.format(mark=mark))


@pytest.mark.parametrize(
    "test",
    [
        "def test_it():\n    with pytest.raises(TypeError):\n        project(jnp.ones(3))",
        "@pytest.mark.xfail\ndef test_it():\n    project(jnp.ones(3))",
        "@pytest.mark.skip\ndef test_it():\n    project(jnp.ones(3))",
        "def test_it():\n    pytest.skip()\n    project(jnp.ones(3))",
        "class It(unittest.TestCase):\n def test_it(self):\n  self.assertRaises(TypeError, project, jnp.ones(3))",
        "class It(unittest.TestCase):\n @unittest.expectedFailure\n def test_it(self):\n  project(jnp.ones(3))",
    ],
)
def test_a_test_that_is_meant_to_fail_or_never_runs(test):
    check(test, IMPORTS, lib=LIBRARY.format(mark=""))


def test_a_jitted_function_on_its_own():
    check("""
        @jax.jit
        def filled(count):
            return jnp.arange(count.sum())  # E: jax-trace

        @partial(jax.jit, static_argnames="count")
        def static(count):
            return jnp.arange(count)
    """)


def test_an_import_that_the_main_block_wraps_is_not_known_to_a_function():
    program = """
        from helpers import crop
        if __name__ == "__main__":
            crop = partial(crop, size=2)
            def step(images):
                return jax.vmap(crop)(images)
    """
    check(program, helpers="def crop(image, size):\n    return image[:size]\n")
