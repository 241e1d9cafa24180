import re
import subprocess
import sys
import tomllib

from helpers import ROOT

from absa_jax.config import Config


def test_requirements_agree_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == project["dependencies"]


def test_the_docs_give_every_setting_with_its_default():
    page = (ROOT / "docs/training.md").read_text()
    documented = dict(re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", page, re.MULTILINE))
    assert documented.keys() == Config().settings().keys()
    assert Config().updated(documented) == Config()


def test_the_example_of_the_pure_functions_runs():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/parser.md").read_text(), re.DOTALL)
    result = subprocess.run(
        [sys.executable, "-c", example[1]], capture_output=True, text=True, cwd=ROOT
    )
    assert result.returncode == 0, result.stderr
    assert "aspect=(1, 2), category='FOOD', opinion=(3, 4), polarity='negative'" in result.stdout
