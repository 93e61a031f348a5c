"""OmegaConf, Hydra, pydantic and gin, against the real ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.configs.comparing import REFUSED, UNKNOWN, Checked, agree, write
from tests.support import check


def words_of(text):
    return st.lists(st.sampled_from(text.split()), max_size=3, unique_by=lambda word: word.strip("+~")[:3])


STRUCTURED = """
    import dataclasses, enum
    from typing import Any, Optional
    from omegaconf import MISSING, OmegaConf
    @dataclasses.dataclass
    class Layer:
        width: int = 8
        rate: float = 1
    @dataclasses.dataclass
    class Config:
        first: Layer = dataclasses.field(default_factory=Layer)
        last: Optional[Layer] = None
        stack: list[Layer] = dataclasses.field(default_factory=list)
        sizes: tuple[int, ...] = (1, 2)
        jit: bool = True
        name: str = "w${first.width}"
        echo: float = "${first.width}"
        steps: int = MISSING
        other: Any = None
    config = OmegaConf.merge(Config, {"steps": 3}, OmegaConf.from_cli())
    result = dataclasses.asdict(OmegaConf.to_object(config))
    print(result)
"""


def test_structured_configs(tmp_path):
    write(tmp_path, {"main.py": STRUCTURED})
    words = "first.width=16 first.width='4' first.width=1.5 first.widht=2 first.rate=2 last.width=3 sizes=[3,'4'] "
    words += (
        "sizes=3 jit=off jit=0 jit=maybe name=7 steps=1e3 steps=1_0 steps=??? other.a.b=1 other=${sizes} stack=[{}]"
    )

    @given(words_of(words))
    def compare(words):
        agree(tmp_path, words)

    compare()


KEYS = st.sampled_from("abc")
TREES = st.dictionaries(
    KEYS,
    st.recursive(
        st.sampled_from([None, 2, 0.5, "x", "${n}", "${m}", "a${m.k}"]),
        lambda inner: st.dictionaries(KEYS, inner),
        max_leaves=4,
    ),
)


def test_drawn_merges(tmp_path):
    @given(st.lists(TREES, min_size=2, max_size=3), st.booleans())
    def compare(trees, resolve):
        script = f"""
            from omegaconf import OmegaConf
            config = OmegaConf.merge({{"n": 3, "m": {{"k": "${{n}}"}}}}, *{trees})
            result = OmegaConf.to_container(config, resolve={resolve})
            print(result)
        """
        write(tmp_path, {"main.py": script})
        agree(tmp_path)

    compare()


@pytest.mark.parametrize(
    "lines",
    [
        "result = c.m.d, c['m']['e'], c.m.get('z', 4), 'd' in c.m, len(c.l), list(c), c.l[-1], c.l[:1], c.nested",
        "c.n = 5; result = c.m.d, {**c.m}, [*c.l], dict(c.m.items())",
        "d = copy.deepcopy(c); d.n = 7; result = d.m.d, c.m.d",
        "c.m.update({'z': (1, 2)}); c.l.append(c.pop('nested')); result = O.to_container(c, resolve=True)",
        "O.resolve(c); c.n = 9; result = O.to_container(c)",
        "O.update(c, 'p.q', 1); O.update(c, 'l[0]', 8); result = O.select(c, 'p.q'), O.select(c, 'p.r'), c.l[0]",
        "O.set_struct(c, True); c.m.z = 1; result = 1",
        "O.set_struct(c, True)\nwith open_dict(c): c.m.z = 1\nresult = c.m.z, hasattr(c, 'z'), getattr(c, 'y', 2)",
        "result = c.m.dd",
        "c.p = '${nestde}'; result = c.p",
        "c.p = '${m.dd}'; c.m.dd = 1; result = c.p",
        "result = list([1] + c.l + [2]), c.l == [3, 2], isinstance(c.l, list), isinstance(c, dict), 2 in c.l",
    ],
)
def test_using_a_config(lines, tmp_path):
    text = "{n: 3, k: d, m: {d: '${n}', e: '${.d}'}, l: ['${m.e}', 2], nested: '${m.${k}}-${l[1]}'}"
    start = f"import copy\nfrom omegaconf import OmegaConf as O, open_dict\nc = O.create({text!r})"
    write(tmp_path, {"main.py": f"{start}\n{lines}\nprint(result)"})
    agree(tmp_path)


def test_a_config_in_array_code():
    check("""
        from hydra.utils import instantiate
        from omegaconf import OmegaConf
        config = OmegaConf.create("{shape: [2, 3], width: 4, a: '${b}', b: '${a}'}")
        x = jnp.zeros(config.shape)  # S: float32[2, 3]
        y = x.reshape(*config.shape, 1) + jax.random.normal(jax.random.key(0), config.shape)[..., None]
        if np.random.rand() > 0.5:
            config.extra = 1
        z = jax.jit(lambda c: jnp.ones(c.width), static_argnums=0)(config)  # S: float32[4]
        head = instantiate({"_target_": f"heads.{np.random.rand()}"}, x=x)
        circular = jnp.ones(config.a)
        x @ z  # E: jax-shape
    """)


HYDRA = {
    "conf/config.yaml": """
        defaults:
          - base
          - model: mlp
          - model@critic: mlp
          - optional local: absent
          - extra: null
          - _self_
          - tuning: ${model}
          - override hydra/job_logging: disabled
        hydra: {run: {dir: .}, output_subdir: null}
        steps: 10
        sizes: [1, 2]
        echo: ${model.width}
    """,
    "conf/base.yaml": "steps: 1\nseed: 0",
    "conf/model/mlp.yaml": "defaults: [{norm: layer}, _self_]\nwidth: 8",
    "conf/model/cnn.yaml": "defaults: [mlp, {/extra@part: one}]\nwidth: 16\nkernel: 3",
    "conf/model/norm/layer.yaml": "eps: 1e-5",
    "conf/model/norm/batch.yaml": "decay: 0.9",
    "conf/tuning/mlp.yaml": "# Only a header counts:\n# @package _global_\nrate: 0.1",
    "conf/tuning/cnn.yaml": "\n# @package _global_\nsteps: 20",
    "conf/extra/one.yaml": "a: 1",
    "conf/extra/two.yaml": "# @package deep.down\nb: 2",
    "conf/experiment/big.yaml": "# @package _global_\ndefaults: [{override /model: cnn}]\nmodel: {width: 64}",
    "main.py": """
        import hydra
        from omegaconf import OmegaConf
        @hydra.main(version_base=None, config_path="conf", config_name="config")
        def main(config):
            result = OmegaConf.to_container(config, resolve=True)
            print(result)
        main()
    """,
}


def test_drawn_overrides_of_hydra(tmp_path):
    write(tmp_path, HYDRA)
    words = "model=cnn model=rnn modle=cnn model/norm=batch model@critic=cnn ~model/norm extra=two extra=[one,two] "
    words += "+experiment=big experiment=big model.width=32 model.kernel=5 steps=1e3 steps=1,2 +steps=2 ++steps=1_0 "
    words += (
        "~seed ~sead +new.key={a:1,b:[x,null]} sizes=[3,4] sizes.0=7 seed='1' seed=010 seed=${steps} seed=TRUE seed"
    )

    @given(words_of(words))
    def compare(words):
        agree(tmp_path, words)

    compare()


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("model.widht=3", 'did you mean "width"?'),
        ("model=cnnn", 'did you mean "cnn"?'),
        ("modle=cnn", 'did you mean "model"?'),
        ("depth=3", "write +depth=3"),
        ("experiment=big", "write +experiment=big"),
    ],
)
def test_what_hydra_refuses(word, said, tmp_path):
    write(tmp_path, HYDRA)
    checked = agree(tmp_path, [word])
    assert said in checked.told and checked.findings[0].code == "jax-call"


def test_what_hydra_leaves_open(tmp_path):
    write(tmp_path, HYDRA | {"conf/config.yaml": "defaults:\n- model: ???\nsteps: ???\nseed: 3\nhome: ${oc.env:HOME}"})
    checked = Checked(tmp_path)
    assert checked.result == {"model": UNKNOWN, "steps": UNKNOWN, "seed": 3, "home": UNKNOWN}
    assert '--run "main.py model=cnn"' in checked.wants and '--run "main.py steps=VALUE"' in checked.wants
    assert Checked(tmp_path, ["-m", "seed=1,2", "steps=range(1,3)"]).result["seed"] == UNKNOWN


def test_a_group_that_has_to_be_added(tmp_path):
    script = HYDRA["main.py"].replace("OmegaConf.to_container(config, resolve=True)", "config.seed, config.model.width")
    write(tmp_path, HYDRA | {"conf/config.yaml": "seed: 3\nmodel: {depth: 2}", "main.py": script})
    checked = Checked(tmp_path)
    assert checked.result == (3, UNKNOWN) and '--run "main.py +model=cnn"' in checked.wants
    assert Checked(tmp_path, ["+model=mlp"]).result == (3, 8)


def test_a_schema_beside_hydra_s_own_node_and_an_earlier_one_of_its_name(tmp_path, monkeypatch):
    store = """
        import dataclasses
        from hydra.core.config_store import ConfigStore
        @dataclasses.dataclass
        class Schema:
            %s: int = 3
        ConfigStore.instance().store(name="twice", node=Schema)
    """
    script = """
        import hydra
        @hydra.main(version_base=None, config_path="conf", config_name="top")
        def main(config):
            result = config.width
            print(result)
        main()
    """
    files = {
        "earlier_schema.py": store % "depth",
        "main.py": "        import earlier_schema" + store % "width" + script,
        "conf/top.yaml": "defaults: [twice, _self_]\nhydra: {verbose: false}\n",
    }
    write(tmp_path, files)
    monkeypatch.syspath_prepend(tmp_path)
    assert agree(tmp_path).result == 3


def test_a_key_that_only_ends_like_another_may_be_added(tmp_path):
    script = HYDRA["main.py"].replace("OmegaConf.to_container(config, resolve=True)", "config.name_folder")
    write(tmp_path, HYDRA | {"conf/config.yaml": "lang_folder: a", "main.py": script})
    assert not Checked(tmp_path).findings


def test_the_config_store_and_instantiate(tmp_path, monkeypatch):
    files = {
        "stored_parts.py": """
            import dataclasses
            from hydra.core.config_store import ConfigStore
            def pair(left, right=0): return [left, right]
            @dataclasses.dataclass
            class Pair:
                _target_: str = "stored_parts.pair"
                left: int = 2
            store = ConfigStore.instance()
            store.store(group="part", name="pair", node=Pair)
        """,
        "conf/top.yaml": """
            defaults: [{part: pair}, _self_]
            outer: {_target_: stored_parts.pair, left: "${part}", right: {a: [1]}, _convert_: all}
            later: {_target_: stored_parts.pair, _partial_: true, right: 5}
        """,
        "main.py": """
            import sys, stored_parts
            from hydra import compose, initialize_config_dir
            from hydra.utils import instantiate
            from pathlib import Path
            with initialize_config_dir(str(Path(__file__).parent / "conf"), version_base=None):
                config = compose("top", sys.argv[1:])
            result = instantiate(config.part, right=3), instantiate(config.outer), instantiate(config.later)(4)
            print(result)
        """,
    }
    write(tmp_path, files)
    monkeypatch.syspath_prepend(tmp_path)
    assert agree(tmp_path, ["part.left=6"]).result == ([6, 3], [[6, 0], {"a": [1]}], [4, 5])
    assert agree(tmp_path, ["part.left=wide"]).result == REFUSED


PYDANTIC = """
    from typing import Literal
    from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
    class Layer(BaseModel):
        model_config = ConfigDict(extra="forbid")
        width: int = Field(8, alias="w")
        rate: float = 1
    class Config(BaseModel):
        first: Layer = Layer()
        stack: list[Layer] = Field(default_factory=list)
        sizes: tuple[int, ...] = (1, 2)
        kind: Literal["mlp", "cnn"] = "mlp"
        jit: bool = True
        name: str | None = None
        depth: int = 2
        @field_validator("depth")
        @classmethod
        def double(cls, value): return 2 * value
        @model_validator(mode="after")
        def finish(self):
            self.depth += 1
            return self
"""
FIELDS = {
    "first": [{"w": "16"}, {"w": 2.0, "rate": 2}, {"w": 2.5}, {"widht": 3}],
    "stack": [[{}, {"rate": "1e-3"}]],
    "sizes": [[3, "4"], ["x"]],
    "kind": ["cnn", "rnn"],
    "jit": ["off", 0, 2],
    "name": ["a", None, 3],
    "depth": [4, True],
    "ignored": [1],
}


def test_drawn_pydantic_models(tmp_path):
    @given(st.lists(st.sampled_from([(key, value) for key in FIELDS for value in FIELDS[key]]), max_size=3))
    def compare(pairs):
        script = f"{PYDANTIC}\n    result = Config.model_validate({dict(pairs)}).model_dump()\n    print(result)"
        write(tmp_path, {"main.py": script})
        agree(tmp_path)

    compare()


GIN = {
    "base.gin": "WIDTH = 8\nbuild.sizes = [\n  1,  # first\n  2]\nLayer.width = %WIDTH\n",
    "conf.gin": "include 'base.gin'\r\nbuild:\r\n  name = 'a # b'\r\n  rate = 1e-3\r\n",
    "main.py": """
        import sys, gin
        gin.enter_interactive_mode()
        @gin.configurable
        class Layer:
            def __init__(self, width=1, depth=2):
                self.sizes = width, depth
        @gin.configurable
        def build(sizes, name=gin.REQUIRED, rate=0.5):
            return sizes, name, rate, Layer().sizes, Layer(3).sizes
        gin.parse_config_files_and_bindings(["conf.gin"], sys.argv[1:], finalize_config=False)
        result = build()
        print(result)
        gin.clear_config()
    """,
}


def test_drawn_bindings_of_gin(tmp_path):
    write(tmp_path, GIN)

    @given(words_of("WIDTH=16 Layer.depth=-1 build.sizes=(4,5) build.name=None build.rate={'a':1_000}"))
    def compare(words):
        agree(tmp_path, words)

    compare()
    assert Checked(tmp_path, ["build.rate=@Layer", "eval/Layer.depth=3"]).result[2:4] == (UNKNOWN, (8, UNKNOWN))


@pytest.mark.parametrize("read", ["config.widht", "getattr(config, 'widht', 2)", "config.get('widths', 2)"])
def test_a_slip_in_the_field_of_a_config_dict(read, tmp_path):
    script = (
        f"from ml_collections import ConfigDict\nconfig = ConfigDict({{'width': 4}})\nresult = {read}\nprint(result)"
    )
    write(tmp_path, {"main.py": script})
    agree(tmp_path)


def test_numbers_with_bounds_pass_through_pydantic(tmp_path):
    script = """
        from pydantic import BaseModel, NonNegativeFloat, PositiveInt
        class Config(BaseModel):
            sizes: list[PositiveInt]
            rate: NonNegativeFloat
        result = Config(sizes=[3, "4"], rate="1e-2").model_dump()
        print(result)
    """
    write(tmp_path, {"main.py": script})
    agree(tmp_path)
