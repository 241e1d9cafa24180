import importlib.util
import os
import sys
from pathlib import Path

import hypothesis
import jax
import jaxtyping
import pytest
from helpers import TINY_RECIPE, absa, write_tiny_encoder

# Each call checks the shapes in these modules' signatures. jaxtyping's hook fails on Python 3.15.
if sys.version_info < (3, 15):
    checked = [f"absa_jax.opinion_tree.{name}" for name in ("cky", "loss", "spans")]
    checked += [f"absa_jax.dpgcn.{name}" for name in ("graph", "synfe", "convolution", "semfe")]
    assert sys.modules.keys().isdisjoint(checked)
    jaxtyping.install_import_hook(checked, "beartype.beartype")

# Models are tiny, so most of the time would go to optimising their code.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_default_matmul_precision", "highest")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABSA_JAX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_programs(tmp_path_factory):
    """Many tests, workers and commands compile the same few programs."""
    own = tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    settings = {
        "jax_compilation_cache_dir": str(folder / "compiled"),
        "jax_compilation_cache_max_size": 2**32,  # With a limit, JAX locks the folder to write.
        "jax_persistent_cache_min_compile_time_secs": 0.1,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(scope="session")
def english():
    name = "en_core_web_sm"
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"needs spaCy's pipeline: python -m spacy download {name}")
    return name


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder("bert", tmp_path_factory.mktemp("encoder"))[0]


@pytest.fixture(scope="session")
def tiny_command(tiny_encoder):
    """Trains on the demo set in seconds."""
    return ["train", "--domain", "demo", "--encoder", tiny_encoder, *TINY_RECIPE]


@pytest.fixture(scope="session")
def tiny_run(tiny_command, tmp_path_factory):
    """A finished run folder. Tests must not change it."""
    out = tmp_path_factory.mktemp("runs") / "tiny"
    result = absa(*tiny_command, "--out", out)
    assert result.returncode == 0, result.stderr
    return out


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("ABSA_JAX_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files in ABSA_JAX_DATA")
    return Path(folder)


@pytest.fixture
def file_of(tmp_path):
    def write(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
