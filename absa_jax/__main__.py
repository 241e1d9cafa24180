from absa_jax.cli import main

main()
