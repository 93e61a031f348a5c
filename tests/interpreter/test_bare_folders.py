"""A file in a folder without `__init__.py` is the same module, whether it is first imported or first checked."""

from itertools import permutations

import pytest

from mypy_jaxshape.interpreter import Project
from tests.support import checked_file

JNP = "import jax.numpy as jnp\n"
FAILS = "reshape cannot turn"
# The program `train.py` has one mistake, which shows only if each import leads where Python's does.
LAYOUTS = {
    "a library's name": {
        "utils/random.py": "def randint(low, high): return 3\n",
        "train.py": f"{JNP}from utils.random import randint\njnp.ones(randint(0, 9)).reshape(4)\n",
    },
    "a package with a library's name": {
        "tools/numpy/__init__.py": "def eye(n): return 3\n",
        "train.py": f"{JNP}import tools.numpy as own\njnp.ones(own.eye(2)).reshape(4)\n",
    },
    "a neighbour in a package, as a script has it": {
        "pack/__init__.py": "",
        "pack/sizes.py": "WIDTH = 3\n",
        "pack/net.py": "from sizes import WIDTH\n",
        "train.py": f"{JNP}from pack.net import WIDTH\njnp.ones(WIDTH).reshape(4)\n",
    },
    "one name in two folders": {
        "a/sizes.py": "WIDTH = 3\n",
        "b/sizes.py": "WIDTH = 5\n",
        "train.py": f"{JNP}import a.sizes, b.sizes\nb.sizes.WIDTH = 4\njnp.ones(a.sizes.WIDTH).reshape(4)\n",
    },
    "its own name further up": {
        "sizes.py": "BASE = 3\n",
        "models/sizes.py": "from sizes import BASE\nWIDTH = BASE\n",
        "train.py": f"{JNP}from models.sizes import WIDTH\njnp.ones(WIDTH).reshape(4)\n",
    },
    "a neighbour that it cannot mean": {
        "sizes.py": "WIDTH = 3\n",
        "models/sizes.py": "WIDTH = 4\n",
        "models/net.py": "from . import sizes as own\nfrom sizes import WIDTH\n",
        "train.py": f"{JNP}from models.net import WIDTH\njnp.ones(WIDTH).reshape(4)\n",
    },
    "the script's folder, from far below it": {
        "sizes.py": "WIDTH = 3\n",
        "models/vision/net.py": "from sizes import WIDTH\n",
        "train.py": f"{JNP}from models.vision.net import WIDTH\njnp.ones(WIDTH).reshape(4)\n",
    },
}


def findings_in_each_order(root, folder, files):
    (root / "pyproject.toml").touch()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for order in permutations(files):
        project = Project()
        yield {name: checked_file(project, str(folder / name)).findings for name in order}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_imports_lead_where_those_of_python_do(tmp_path, layout):
    for found in findings_in_each_order(tmp_path, tmp_path / "experiment", LAYOUTS[layout]):
        assert [FAILS in finding.message for finding in found["train.py"]] == [True]


def test_a_note_names_it_by_its_path_in_the_project(tmp_path):
    files = {
        "data/batches.py": f"{JNP}def batch():\n    return jnp.ones(3)\n",
        "train.py": "from data.batches import batch\nx = batch()\nx.reshape(4)\n",
    }
    for found in findings_in_each_order(tmp_path, tmp_path, files):
        assert any("line 3 of data/batches.py" in note.text for note in found["train.py"][0].notes)
