"""The two consoles. Results go to stdout and progress to stderr; neither reads text as markup."""

from rich.console import Console

stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
