"""The same as `absa train`."""

from absa_jax.cli import main

if __name__ == "__main__":
    main("train")
