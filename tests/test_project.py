import re
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT

from absa_jax.config import Config


def test_requirements_agree_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == project["dependencies"]


def test_the_docs_give_every_setting_with_its_default():
    tables = (ROOT / "docs/training.md").read_text().split("| Key | For polarity |")
    documented, for_polarity = (
        dict(re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", table, re.MULTILINE)) for table in tables
    )
    assert documented.keys() == Config().settings().keys()
    assert Config().updated(documented) == Config()
    assert Config("polarity").updated(for_polarity) == Config.default("polarity")


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("parser.md", "[[0 1 0]\n [1 0 3]]"),
        ("grammar.md", "aspect=(1, 2), category='FOOD', opinion=(3, 4), polarity='negative'"),
        ("dpgcn.md", "[ True False  True]"),
    ],
)
def test_the_examples_of_the_pure_functions_run(page, printed):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    result = subprocess.run(
        [sys.executable, "-c", example[1]], capture_output=True, text=True, cwd=ROOT
    )
    assert result.returncode == 0, result.stderr
    assert printed in result.stdout
