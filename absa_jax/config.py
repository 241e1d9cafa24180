"""Every setting of a run, with its default. TOML files and `--set` change them."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from absa_jax.errors import ConfigError, describe, suggest
from absa_jax.schema import TaskName

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]

Precision = Literal["float32", "bfloat16", "int8"]
"""Of the encoder's weight matmuls."""
PrecisionChoice = Literal["auto", "float32", "bfloat16", "int8"]

NO_PIPELINE = "none"
"""The `syntax.pipeline` of a model that reads only the parses that it is given."""


@dataclass(frozen=True)
class EncoderConfig:
    name: Annotated[str, Field(min_length=1)] = "FacebookAI/roberta-base"
    dropout: Share = 0.1
    casing: Literal["auto", "lower", "keep"] = "auto"


@dataclass(frozen=True)
class GrammarConfig:
    """The four conditional rules."""

    one_to_many: bool = True
    mono_implicit: bool = True
    bi_implicit: bool = True
    cross_mapping: bool = True


@dataclass(frozen=True)
class ParserConfig:
    """`links` labels pairs of terms. `grammar` is the paper's way, and has the last three."""

    method: Literal["links", "grammar"] = "links"
    hidden_size: Count = 256
    dropout: Share = 0.1
    span_vector: Literal["concatenation", "difference"] = "concatenation"
    loss: Literal["cross_entropy", "hinge"] = "cross_entropy"
    share_label_parts: bool = True


@dataclass(frozen=True)
class SyntaxConfig:
    pipeline: Annotated[str, Field(min_length=1)] = "en_core_web_sm"
    rehead: bool = True


@dataclass(frozen=True)
class DPGCNConfig:
    """The switches are the ablations of the paper's Table 3."""

    cls_only: bool = False
    layers: Annotated[int, Field(ge=0)] = 2
    synfe: bool = True
    dependency_types: bool = True
    pos_groups: bool = True
    semfe: bool = True
    position_encoding: bool = True
    window: Count = 10
    relation_size: Count = 100
    tag_size: Count = 50
    dropout: Share = 0.1


@dataclass(frozen=True)
class TrainConfig:
    epochs: Count | Literal["auto"] = "auto"
    auto_steps: Count = 1900
    auto_epochs: Count = 20
    batch_size: Count = 16
    accumulation: Count | Literal["auto"] = "auto"
    adapter_rank: Annotated[int, Field(ge=0, le=1024)] = 16
    learning_rate: Positive | Literal["auto"] = "auto"
    auto_rate_scale: Positive = 1.0
    head_learning_rate: Positive = 1e-3
    warmup: Share = 0.1
    schedule: Literal["linear", "constant"] = "linear"
    l2: NonNegative = 0.0
    adversarial: NonNegative = 0.0
    masking: Share = 0.15
    clip_norm: Positive = 1.0
    average_decay: Share = 0.998
    freeze_embeddings: bool = True
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    checkpoint_seconds: NonNegative = 60.0


@dataclass(frozen=True)
class Config:
    task: TaskName = "quad"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    encoder: EncoderConfig = EncoderConfig()
    grammar: GrammarConfig = GrammarConfig()
    parser: ParserConfig = ParserConfig()
    syntax: SyntaxConfig = SyntaxConfig()
    dpgcn: DPGCNConfig = DPGCNConfig()
    train: TrainConfig = TrainConfig()

    @property
    def links_terms(self) -> bool:
        """Whether it makes the default parser, whose opinions have confidences to filter by."""
        return self.task != "polarity" and self.parser.method == "links"

    def grammar_settings(self) -> dict[str, Any]:
        """Those that only the paper's grammar reads."""
        own = "grammar.", "parser.span_vector", "parser.loss", "parser.share_label_parts"
        return {key: value for key, value in self.settings().items() if key.startswith(own)}

    @classmethod
    def default(cls, task: TaskName) -> Config:
        """The default recipe of `task`."""
        if task != "polarity":
            return cls(task)
        return cls(
            task,
            train=TrainConfig(
                auto_steps=750,
                auto_epochs=10,
                auto_rate_scale=0.5,
                head_learning_rate=2e-4,
                adversarial=0.25,
                adapter_rank=0,
                masking=0.0,
                average_decay=0.995,
            ),
        )

    def settings(self) -> dict[str, Any]:
        """Every value under its dotted key, such as `train.epochs`."""
        return _flatten(asdict(self))

    def updated(self, settings: Mapping[str, Any], source: str = "settings") -> Config:
        """A copy with `settings`, nested or dotted, applied. Errors name `source`."""
        known, tables = self.settings(), asdict(self)
        for key, value in _flatten(settings).items():
            if key not in known:
                raise ConfigError(f"{source}: unknown key '{key}'. {_suggest_key(key, known)}")
            if isinstance(value, bool) and not isinstance(known[key], bool):
                raise ConfigError(f"{source}: {key} is not a switch. Give it a value.")
            table, _, name = key.rpartition(".")
            (tables[table] if table else tables)[name] = value
        try:
            return TypeAdapter(Config).validate_python(tables)
        except ValidationError as error:
            raise ConfigError(f"{source}: {describe(error)}.") from None

    def with_file(self, path: Path) -> Config:
        """A copy with a TOML file applied."""
        return self.updated(read_toml(path), str(path))

    def with_assignments(self, assignments: Iterable[str]) -> Config:
        """A copy with `key=value` strings applied."""
        settings = {}
        for assignment in assignments:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise ConfigError(f"--set {assignment}: write key=value, as in train.epochs=3.")
            settings[key.strip()] = value.strip().strip("\"'")
        return self.updated(settings, "--set")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ConfigError(f"{path} is not valid UTF-8 TOML: {error}.") from None


def _flatten(tables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tables.items():
        is_table = isinstance(value, Mapping)
        flat |= _flatten(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat


def _suggest_key(key: str, known: Collection[str]) -> str:
    """Goes by the key's last part, since a shared table name makes any two keys look alike."""
    name = re.sub(r"(?<![a-z])lr$", "learning_rate", key.rpartition(".")[2].lower())
    nearest = difflib.get_close_matches(name, [other.rpartition(".")[2] for other in known], n=1)
    candidates = [other for other in known if [other.rpartition(".")[2]] == nearest]
    return suggest(key, candidates) if candidates else f"The keys are: {', '.join(known)}."
