"""Several devices, several processes, and several passes a step."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import time

import jax
import pytest
from helpers import ROOT, absa_here, command_line

from absa_jax import devices
from absa_jax.config import Config
from absa_jax.data import labels_for, load_benchmark, read_records
from absa_jax.training.start import initial_model
from absa_jax.training.stepper import Stepper, count_passes

EXACT = {"train.precision": "float32", "train.head_learning_rate": 1e-2}


def first_losses(encoder, task="quad", **settings):
    config = Config(task).updated({"encoder.name": str(encoder)} | EXACT | settings)
    records = labels_for(task, load_benchmark(task, "demo", "train"))
    model = initial_model(config, records)
    stepper = Stepper(model, model.task.training_examples(records))
    return list(itertools.islice(stepper.losses(), 4))


def test_dpgcn_has_the_same_losses_on_two_devices_as_on_one(tiny_encoder, english, monkeypatch):
    settings = {"train.adversarial": 0.25, "dpgcn.layers": 1}
    assert devices.all_hosts().count == 2
    two = first_losses(tiny_encoder, "polarity", **settings)
    monkeypatch.setattr(devices, "all_hosts", lambda: devices.Placement(jax.devices()[:1]))
    assert first_losses(tiny_encoder, "polarity", **settings) == pytest.approx(two, rel=1e-4)


def test_accumulating_changes_no_loss(tiny_encoder):
    settings = {
        "encoder.dropout": 0,
        "parser.dropout": 0,
        "train.masking": 0,
        "train.batch_size": 64,
    }
    whole, cut = (
        first_losses(tiny_encoder, **settings, **{"train.accumulation": passes})
        for passes in (1, 3)
    )
    assert cut == pytest.approx(whole, rel=1e-4)
    assert whole[-1] < whole[0]


def test_a_large_batch_is_cut_by_itself():
    config = Config().train
    assert [count_passes(config, tokens, 768) for tokens in (350, 768, 2800)] == [1, 1, 4]


def start(*arguments, **variables):
    environment = os.environ | {"JAX_PLATFORMS": "cpu"} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command_line(*arguments), cwd=ROOT, env=environment, **pipes)


def finish(*processes):
    try:
        outputs = [process.communicate(timeout=240) for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [
        subprocess.CompletedProcess(process.args, process.returncode, *output)
        for process, output in zip(processes, outputs, strict=True)
    ]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def start_two(*arguments):
    cluster = f"--coordinator={free_address()}", "--processes=2"
    return [start(*arguments, *cluster, f"--process={index}") for index in (0, 1)]


def losses(run):
    return [json.loads(line)["loss"] for line in (run / "log.jsonl").read_text().splitlines()]


def test_two_processes_match_one_device_and_three_devices_resume_them(tiny_command, tmp_path):
    command = [*tiny_command, "--set=train.epochs=4", "--out"]
    one, two, three = (tmp_path / name for name in ("one", "two", "three"))
    finish(start(*command, one))
    pair = start_two(*command, two)
    # The first epoch is always saved, and stays until the last is.
    while pair[0].poll() is None and not (two / "checkpoints/11").exists():
        time.sleep(0.01)
    shutil.copytree(two / "checkpoints/11", three / "checkpoints/11")
    shutil.copy(two / "run.json", three)
    first, second = finish(*pair)
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert ("Epoch 4/4" in first.stderr, "Epoch" in second.stderr) == (True, False)
    assert losses(two) == pytest.approx(losses(one), rel=1e-3)
    assert len(list(three.glob("checkpoints/11/arrays/ocdbt.process_*"))) == 2

    (resumed,) = finish(start(*command, three, JAX_NUM_CPU_DEVICES="3"))
    assert "Resuming from step 11 of 44" in resumed.stderr
    assert losses(three) == pytest.approx(losses(one), rel=1e-3)


def test_two_slurm_tasks_predict_what_one_process_does(tiny_run, tmp_path):
    command = "evaluate", "--ckpt", tiny_run, "--split=train", "--json", "--predictions"
    job = {"SLURM_JOB_ID": "1", "SLURM_STEP_NODELIST": "127.0.0.1", "SLURM_NTASKS": "2"}
    job |= dict.fromkeys(
        ["JAX_COORDINATOR_ADDRESS", "JAX_COORDINATOR_BIND_ADDRESS"], free_address()
    )
    tasks = [job | {"SLURM_PROCID": task, "SLURM_LOCALID": task} for task in "01"]
    first, second = finish(
        *(start(*command, tmp_path / "two.jsonl", "--slurm", **t) for t in tasks)
    )
    alone = absa_here(*command, tmp_path / "one.jsonl")
    assert (first.stdout, second.stdout) == (alone.stdout, ""), first.stderr
    assert read_records(tmp_path / "two.jsonl") == read_records(tmp_path / "one.jsonl")


def test_a_refused_folder_stops_both_processes(tiny_command, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for result in finish(*start_two(*tiny_command, "--out", tmp_path)):
        assert result.returncode == 1
        assert "not a run's folder" in result.stderr
        assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--processes=2"], "together"),
        (["--slurm"], "Start it with srun"),
        (["--coordinator=127.0.0.1", "--processes=2", "--process=0"], "not HOST:PORT"),
        (["--coordinator=127.0.0.1:1", "--processes=2", "--process=2"], "below 2"),
    ],
)
def test_half_a_cluster_is_refused(options, message, monkeypatch):
    monkeypatch.delenv("SLURM_STEP_NODELIST", raising=False)
    result = absa_here("train", "--domain=demo", *options)
    assert (result.returncode, message in result.stderr) == (1, True)
