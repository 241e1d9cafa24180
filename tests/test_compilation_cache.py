import os
import subprocess

import pytest
from helpers import ROOT, command_line

from absa_jax.cli import compilation_cache

SHARED_CACHE_SETTINGS = (
    "JAX_COMPILATION_CACHE_DIR",
    "JAX_COMPILATION_CACHE_MAX_SIZE",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS",
)
pytestmark = pytest.mark.skipif(not hasattr(os, "getuid"), reason="the cache needs Unix owners")


def test_a_second_command_compiles_nothing_and_damaged_entries_are_replaced(tiny_run, tmp_path):
    def predict():
        command = command_line("predict", "The soup was cold.", "--model", tiny_run, "--json")
        environment = os.environ | {"ABSA_JAX_CACHE": str(tmp_path)}
        for name in SHARED_CACHE_SETTINGS:
            del environment[name]
        done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=environment)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout, {path: path.read_bytes() for path in tmp_path.glob("*/*-cache")}

    answer, entries = first = predict()
    assert 0 < len(entries) <= 4
    assert predict() == first
    for path, content in entries.items():
        path.write_bytes(content[:40])
    again, mended = predict()
    assert (again, mended.keys()) == (answer, entries.keys())
    assert all(len(content) > 40 for content in mended.values())


def test_a_folder_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_JAX_CACHE", str(tmp_path))
    folder = compilation_cache._private_folder()
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert compilation_cache._private_folder() is None
    monkeypatch.setenv("ABSA_JAX_CACHE", str(ROOT / "README.md"))
    assert compilation_cache._private_folder() is None
