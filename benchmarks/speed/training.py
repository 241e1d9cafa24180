"""Our whole training step, against PyTorch training the same encoder under a linear tagger."""

import itertools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import transformers
from measuring import (
    Check,
    Job,
    Result,
    rates,
    short_name,
    torch_device,
    torch_dtypes,
    warmed,
)

from absa_jax import data, devices
from absa_jax.allocator import keep_freed_memory
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.schema import Record
from absa_jax.training.start import initial_model
from absa_jax.training.stepper import Stepper

_OURS = "absa-jax, the default recipe"
_WHOLE = "absa-jax, all weights"
_TAGS = 5


def measure(folders: Sequence[Path], rounds: int) -> Iterator[Result]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()  # As `absa train` does. PyTorch gains from it too.
    records = data.load_benchmark("quad", "restaurant", "train")
    configs = [load_model(folder).config for folder in folders]
    steps = 6 if devices.is_cpu() else 100
    for name in dict.fromkeys(config.encoder.name for config in configs if config.links_terms):
        config = Config().updated({"encoder.name": name, "train.epochs": 1000})
        whole, rank = config.updated({"train.adapter_rank": 0}), config.train.adapter_rank
        ours = {_OURS: _stepper(config, records), _WHOLE: _stepper(whole, records)}
        jobs = {label: _stepping(stepper, steps) for label, stepper in ours.items()}
        dtypes = {f"PyTorch {short_name(dtype)}, all weights": dtype for dtype in torch_dtypes()}
        jobs |= {peer: _pytorch(whole, records, steps, dtype) for peer, dtype in dtypes.items()}
        adapted = f"PyTorch {short_name(torch_dtypes()[-1])}, adapters of rank {rank}"
        jobs[adapted] = _pytorch(config, records, steps, torch_dtypes()[-1])

        found = rates(jobs, steps * config.train.batch_size, rounds)
        for label, stepper in ours.items():  # Our batches are only about the size asked for.
            found[label] *= len(records) / stepper.steps_per_epoch / config.train.batch_size
        best, target = max(found[peer] for peer in dtypes), 3 if devices.is_cpu() else 2
        checks = [
            Check("Over PyTorch's best on all weights", found[_OURS] / best, target),
            Check("Both with adapters", found[_OURS] / found[adapted]),
            Check("Both on all weights", found[_WHOLE] / best),
        ]
        yield Result(f"Training, sentences a second: quad on {name}", found, checks)


def _stepper(config: Config, records: list[Record]) -> Stepper:
    model = initial_model(config, records)
    return Stepper(model, model.task.training_examples(records))


def _stepping(stepper: Stepper, steps: int) -> Job:
    losses = stepper.losses()
    return warmed(lambda: list(itertools.islice(losses, steps)))


def _pytorch(config: Config, records: list[Record], steps: int, dtype: torch.dtype) -> Job:
    """Shuffled batches padded to their longest sentence, with dropout and fused Adam."""
    name, size, device = config.encoder.name, config.train.batch_size, torch_device()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    encoder = transformers.AutoModelForTextEncoding.from_pretrained(name, dtype="float32").train()
    encoder.get_input_embeddings().requires_grad_(False)
    if config.train.adapter_rank:
        _add_adapters(encoder.requires_grad_(False).to(dtype), config.train.adapter_rank)
    tagger = torch.nn.Linear(encoder.config.hidden_size, _TAGS)
    modules = torch.nn.ModuleList([encoder, tagger]).to(device)
    trained = [parameter for parameter in modules.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(trained, lr=5e-5, fused=True)
    tokens, shuffler = tokenizer([record.text for record in records])["input_ids"], random.Random(0)

    def job() -> None:
        for _ in range(steps):
            batch = tokenizer.pad({"input_ids": shuffler.sample(tokens, size)}, return_tensors="pt")
            batch = batch.to(device)
            with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                logits = tagger(encoder(**batch).last_hidden_state).flatten(0, 1)
                tags = batch["input_ids"].flatten() % _TAGS
                loss = torch.nn.functional.cross_entropy(logits, tags)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, config.train.clip_norm)
            optimizer.step()
            optimizer.zero_grad()
        loss.item()

    return warmed(job)


def _add_adapters(encoder: torch.nn.Module, rank: int) -> None:
    for linear in [module for module in encoder.modules() if isinstance(module, torch.nn.Linear)]:
        linear.down = torch.nn.Parameter(torch.randn(linear.in_features, rank) * 0.02)
        linear.up = torch.nn.Parameter(torch.zeros(rank, linear.out_features))
        linear.register_forward_hook(lambda self, x, y: y + x[0] @ self.down @ self.up)
