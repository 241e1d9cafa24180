"""The peers in prediction. Each has the lighter job: text in, the encoder's vectors out."""

import copy
import functools
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from measuring import seconds, short_name, torch_device, torch_dtypes
from onnx_graph import fused_graph
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from absa_jax import devices
from absa_jax.encoders import Encoder, Pretrained, Rows, load_pretrained

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

Text = str | tuple[str, str]
Run = Callable[[np.ndarray, np.ndarray], object]
"""From ids and a mask, both `[batch, length]`."""

GENERATOR = "google-t5/t5-base"
_GENERATED_TOKENS = 32


@dataclass(frozen=True)
class Peer:
    name: str
    tokenizer: Tokenizer
    run: Run
    tokens_per_batch: int = 1024

    def __call__(self, texts: Sequence[Text]) -> None:
        encoded = self.tokenizer.encode_batch_fast(list(texts))
        for batch in self._batches(sorted((one.ids for one in encoded), key=len, reverse=True)):
            ids, mask = np.zeros((2, len(batch), len(batch[0])), np.int32)
            for row, tokens in enumerate(batch):
                ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
            self.run(ids, mask)

    def _batches(self, longest_first: list[list[int]]) -> Iterator[list[list[int]]]:
        start = 0
        while start < len(longest_first):
            size = max(self.tokens_per_batch // len(longest_first[start]), 1)
            yield longest_first[start : start + size]
            start += size


def encoder_peers(name: str, sample: Sequence[Text]) -> list[Peer]:
    """PyTorch and, on a processor, ONNX Runtime, with the settings that suit `sample` best."""
    pretrained = load_pretrained(name)
    tokenizer = pretrained.tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    peers = [_fastest([Peer(label, tokenizer, run) for label, run in _pytorch(name)], sample[::4])]
    if devices.is_cpu() and pretrained.architecture.family == "bert":
        peers += [Peer(label, tokenizer, run) for label, run in _onnx_runtime(pretrained).items()]
    sizes = (512, 1024, 2048) if devices.is_cpu() else (4096, 16_384, 65_536)
    return [_fastest([replace(p, tokens_per_batch=size) for size in sizes], sample) for p in peers]


def _fastest(options: Sequence[Peer], sample: Sequence[Text]) -> Peer:
    for peer in options:
        peer(sample[:2])
    return min(options, key=lambda peer: seconds(functools.partial(peer, sample)))


def generator_peer(sample: Sequence[Text]) -> Peer:
    """T5-base writing, greedily, as many tokens as a sentence's quads take."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(GENERATOR).backend_tokenizer
    model = transformers.T5ForConditionalGeneration.from_pretrained(GENERATOR).eval()
    length = {"min_new_tokens": _GENERATED_TOKENS, "max_new_tokens": _GENERATED_TOKENS}
    tokens_per_batch = 4096 if devices.is_cpu() else 65_536

    def peer(dtype: torch.dtype) -> Peer:
        generate = copy.deepcopy(model).to(torch_device(), dtype).generate
        run = _on_device(lambda **inputs: generate(**inputs, **length, do_sample=False))
        return Peer(f"T5-base generating, {short_name(dtype)}", tokenizer, run, tokens_per_batch)

    return _fastest([peer(dtype) for dtype in torch_dtypes()], sample)


def _pytorch(name: str) -> Iterator[tuple[str, Run]]:
    for dtype in torch_dtypes():
        model = transformers.AutoModelForTextEncoding.from_pretrained(name, dtype=dtype)
        yield f"PyTorch {short_name(dtype)}", _encoding_with(model.to(torch_device()).eval())


def _encoding_with(model: torch.nn.Module) -> Run:
    return _on_device(lambda **inputs: model(**inputs).last_hidden_state[:, 0])


def _on_device(function: Callable[..., torch.Tensor]) -> Run:
    @torch.inference_mode()
    def run(ids: np.ndarray, mask: np.ndarray) -> torch.Tensor:
        ids, mask = (
            torch.from_numpy(array).to(torch_device(), torch.long) for array in (ids, mask)
        )
        return function(input_ids=ids, attention_mask=mask).cpu()

    return run


def _onnx_runtime(pretrained: Pretrained) -> dict[str, Run]:
    logging.getLogger().setLevel(logging.ERROR)  # Its quantizer advises on the root logger.
    with tempfile.TemporaryDirectory() as scratch:
        paths = {precision: Path(scratch, f"{precision}.onnx") for precision in ("float32", "int8")}
        onnx.save(fused_graph(pretrained.architecture, pretrained.params), paths["float32"])
        quantize_dynamic(
            *paths.values(),
            op_types_to_quantize=["MatMul", "Attention"],
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        runs = {f"ONNX Runtime {name}": _session(path) for name, path in paths.items()}
    _check_same_encoder(runs["ONNX Runtime float32"], pretrained)
    return runs


def _session(path: Path) -> Run:
    session = onnxruntime.InferenceSession(path)
    return lambda ids, mask: session.run(None, {"input_ids": ids, "attention_mask": mask})[0]


def _check_same_encoder(run: Run, pretrained: Pretrained) -> None:
    ids = np.array([pretrained.tokenizer.encode("The soup was cold.").ids], np.int32)
    rows = Rows(ids, np.ones_like(ids), np.arange(ids.size)[None])
    ours = devices.jit(Encoder(pretrained.architecture).encode)(pretrained.params, rows)
    np.testing.assert_allclose(run(ids, np.ones_like(ids))[0], ours, atol=1e-3)
