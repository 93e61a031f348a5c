"""NumPyro: the shapes of sites and the failures of little models are those of the real library."""

import jax
import pytest

from tests.support import check, inferred, raises

pytest.importorskip("numpyro")

HEAD = """
import jax, jax.numpy as jnp, numpyro, numpyro.distributions as dist
from numpyro import handlers, plate, sample
from numpyro.infer import MCMC, NUTS, SVI, Predictive, Trace_ELBO
from numpyro.infer.util import log_density
key, v, m = jax.random.key(0), jnp.ones(3), jnp.ones((5, 3))
"""
DISTRIBUTIONS = [
    "Normal(m, v)",
    "Gamma(1.0, 2.0).expand([5, 1])",
    "Normal(m).to_event(1)",
    "Dirichlet(v)",
    "Categorical(logits=m[:, None])",
    "Bernoulli(0.5)",
    "MultivariateNormal(v, jnp.eye(3))",
    "LKJCholesky(4)",
    "LogNormal(v)",
    "TruncatedNormal(v, low=0.0)",
    "Uniform(0, v).mask(False)",
    "TransformedDistribution(dist.Normal(v), dist.transforms.biject_to(dist.constraints.corr_cholesky))",
    "StudentT(3.0, v)",
    "GaussianRandomWalk(1.0, 7)",
    "MixtureSameFamily(dist.Categorical(v / 3), dist.Normal(v))",
    "TransformedDistribution(dist.Normal(v).to_event(1), dist.transforms.StickBreakingTransform())",
]
BODIES = [
    "sample('y', dist.Normal(m, v), obs=m)",
    "sample('y', dist.Normal(m, jnp.ones(5)), obs=m)",
    "sample('y', dist.Normal(m), obs=m.T)",
    "sample('y', dist.Normal(v).to_event(2))",
    "sample('y', dist.Normal)",
    "sample('y', dist.Categorical(v / 3), obs=v)",
    "sample('y', dist.Normal()); sample('y', dist.Normal())",
    "sample('y', dist.Normal()); handlers.scope(lambda: sample('y', dist.Normal()), 'inner')()",
    "with plate('n', 5): sample('y', dist.Normal(m), obs=m)",
    "with plate('n', 5, dim=-2): sample('y', dist.Normal(m), obs=m)",
    "with plate('n', 5): sample('y', dist.Normal(m).to_event(1), obs=m)",
    "with plate('n', 3), plate('k', 5): sample('y', dist.Normal()) @ v",
    "with plate('k', 5), plate('n', 3): sample('y', dist.Normal()) @ v",
    "with plate('k', 5), plate('n', 3, dim=-1): pass",
    "with handlers.condition(data={'y': m}): sample('y', dist.Normal()) + jnp.ones(5)",
    "numpyro.param('w', m) @ jnp.ones(5)",
]


def really(program):
    names = {}
    exec(f"{HEAD}\n{program}", names)
    return jax.eval_shape(names["main"])


def assert_same_shapes(program):
    found, result = inferred(f"{HEAD}\n{program}\nresult = main()")
    assert not found
    assert {name: array.dims for name, array in result.entries.items()} == {
        name: array.shape for name, array in really(program).items()
    }


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_site_has_the_shape_of_its_distribution_and_plates(distribution):
    assert_same_shapes(f"""
def model():
    with plate("outer", 2, dim=-3):
        sample("x", dist.{distribution})
def main():
    return {{"x": handlers.trace(handlers.seed(model, 0)).get_trace()["x"]["value"]}}
""")


MODEL = """
def model(x, y=None):
    w = sample("w", dist.Normal(jnp.zeros(3)).to_event(1))
    with plate("n", len(x)):
        sample("y", dist.Normal(numpyro.deterministic("mean", x @ w)), obs=y)
def guide(x, y=None):
    sample("w", dist.Normal(numpyro.param("loc", v)).to_event(1))
"""


@pytest.mark.parametrize(
    "result",
    [
        "Predictive(model, num_samples=4)(key, m)",
        "Predictive(model, {'w': jnp.ones((6, 3))})(key, m[:2])",
        "Predictive(model, guide=guide, params={'loc': v}, num_samples=4, return_sites=['w', 'y'])(key, m)",
        "SVI(model, guide, numpyro.optim.Adam(0.1), Trace_ELBO()).run(key, 2, m, m[:, 0], progress_bar=False).params",
        "(mcmc := MCMC(NUTS(model), num_warmup=1, num_samples=7, thinning=2, progress_bar=False)).run(key, m, m[:, 0])"
        " or mcmc.get_samples(True)",
    ],
)
def test_inference_gives_numpyros_shapes(result):
    assert_same_shapes(f"{MODEL}\ndef main():\n    return {result}")


@pytest.mark.parametrize(
    ("kind", "result"),
    [
        ("AutoNormal", "auto.sample_posterior(key, params, sample_shape=(4,))"),
        ("AutoDiagonalNormal", "auto.sample_posterior(key, params, sample_shape=(4, 2))"),
        ("AutoMultivariateNormal", "auto.median(params)"),
        ("AutoDelta", "Predictive(model, guide=auto, params=params, num_samples=4)(key, m[:2])"),
    ],
)
def test_an_automatic_guide_gives_numpyros_shapes(kind, result):
    program = f"""{MODEL}
def main():
    auto = numpyro.infer.autoguide.{kind}(model)
    svi = SVI(model, auto, numpyro.optim.Adam(0.1), Trace_ELBO())
    params = svi.get_params(svi.init(key, m, m[:, 0]))
    return {result}
"""
    assert_same_shapes(program)


@pytest.mark.parametrize("body", BODIES)
def test_a_finding_is_where_numpyro_raises(body):
    program = f"{HEAD}\ndef model():\n    {body}\n"
    main = "lambda: log_density(handlers.seed(model, 0), (), {}, {})[0]"
    assert bool(inferred(f"{program}({main})()")[0]) == raises(f"{program}jax.eval_shape({main})")


def test_mistakes_under_inference():
    check(
        """
        def model(y):
            z = sample("z", dist.Normal())
            sample("y", dist.Normal(z * v), obs=y)  # E: jax-broadcast: every pair
            sample("w", dist.Normal(v, jnp.zeros(3)).to_event(1))  # E: jax-call: not positive
            return 1 if z > 0 else 0  # E: jax-trace
        MCMC(NUTS(model), num_warmup=1, num_samples=1).run(key, v[:, None])
        sample("free", dist.Normal())  # E: jax-call: without a random key
        """,
        HEAD,
    )


def test_unknown_plates_and_handlers_may_change_a_site():
    check(
        """
        def part(index):
            return sample("z", dist.Normal())[index]
        class Tiling(numpyro.primitives.Messenger):
            def process_message(self, message):
                message["value"] = m
        with Tiling():
            sample("z", dist.Normal())[0, 0]
        """,
        HEAD,
    )


def test_a_distribution_needs_no_support_to_be_sampled():
    check("""
        import numpyro, numpyro.distributions as dist
        class Zero(dist.Distribution):
            def __init__(self):
                super().__init__(())
            def sample(self, key, sample_shape=()):
                return jnp.zeros(sample_shape)
        numpyro.handlers.seed(lambda: numpyro.sample("y", Zero().expand([10])), 0)()
    """)
