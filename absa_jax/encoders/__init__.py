"""BERT, RoBERTa, T5 and Flan-T5 encoders, as one Flax stack that reads packed rows."""

from absa_jax.encoders.architecture import Architecture
from absa_jax.encoders.pretrained import Pretrained, Source, load_pretrained
from absa_jax.encoders.transformer import Encoder, Rows

__all__ = ["Architecture", "Encoder", "Pretrained", "Rows", "Source", "load_pretrained"]
