"""Tiny random encoders, and ways to run the command line."""

import contextlib
import io
import string
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from absa_jax import cli
from absa_jax.data import load_benchmark

ROOT = Path(__file__).parent.parent
TINY_RECIPE = [
    f"--set={setting}"
    for setting in (
        "train.epochs=25",
        "train.learning_rate=3e-3",
        "train.head_learning_rate=1e-2",
        "train.precision=float32",
        "train.masking=0",
        "train.average_decay=0.995",
        "parser.hidden_size=32",
    )
]


def command_line(*arguments):
    return [sys.executable, "-m", "absa_jax", *map(str, arguments)]


def absa(*arguments):
    """Runs `absa` in a new process."""
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, cwd=ROOT)


def absa_here(*arguments):
    """Runs `absa` in this process, which saves importing JAX again."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["absa", *map(str, arguments)]),
        mock.patch.object(cli, "keep_freed_memory"),
        mock.patch.object(cli, "keep_compiled_programs"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            cli.main()
        except SystemExit as stop:
            code = stop.code
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), err.getvalue())


def nearly(record):
    """Equal to a record whose confidences differ by their last digit at most."""
    loose = [
        replace(o, confidence=pytest.approx(o.confidence, abs=0.0011)) for o in record.opinions
    ]
    return replace(record, opinions=loose)


def conllu_of(text):
    """A parse in which each word hangs on the one before."""
    return "".join(
        f"{n + 1}\t{word}\t_\tX\t_\t_\t{n}\t{'next' if n else 'root'}\t_\t_\n"
        for n, word in enumerate(text.split())
    )


def tiny_tokenizer(template="[CLS] $A [SEP]", more=""):
    """WordPiece over the demo set's words, single letters and the characters of `more`."""
    texts = " ".join(record.text.lower() for record in load_benchmark("quad", "demo", "train"))
    texts += " ".join(more)
    words = sorted({word for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(texts)})
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = dict.fromkeys(["[UNK]", "[PAD]", "[CLS]", "[SEP]", *letters, *words])
    tokenizer = Tokenizer(models.WordPiece({t: n for n, t in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        template, f"{template} $B:1 [SEP]:1", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    return tokenizer


def write_tiny_encoder(kind, folder, more=""):
    """Saves a random model as the hub would hold it, and returns the folder and its encoder."""
    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer = tiny_tokenizer("$A [SEP]" if "t5" in kind else "[CLS] $A [SEP]", more)
    size = tokenizer.get_vocab_size()
    if "t5" in kind:
        config = transformers.T5Config(
            vocab_size=size,
            d_model=32,
            d_kv=12,
            d_ff=48,
            num_layers=2,
            num_heads=2,
            feed_forward_proj="gated-gelu" if kind == "flan-t5" else "relu",
        )
        model = transformers.T5ForConditionalGeneration(config)
    else:
        config = transformers.AutoConfig.for_model(
            kind,
            vocab_size=size,
            hidden_size=32,
            intermediate_size=48,
            num_hidden_layers=2,
            num_attention_heads=2,
            max_position_embeddings=512 if kind == "bert" else 514,
            initializer_range=0.1,
        )
        model = transformers.AutoModelForMaskedLM.from_config(config)
    with torch.no_grad():  # Biases and norms start at 0 and 1, which would hide a mix-up.
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder, (model.encoder if "t5" in kind else model.base_model).eval()
