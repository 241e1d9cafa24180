"""The same as `absa evaluate`."""

from absa_jax.cli import main

if __name__ == "__main__":
    main("evaluate")
