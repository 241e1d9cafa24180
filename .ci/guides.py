"""Runs the shell and Python examples of each given guide in order, in an empty folder."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

for guide in map(Path, sys.argv[1:]):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", guide.read_text(), re.DOTALL | re.MULTILINE)
    script = "".join(
        {"bash": code, "python": f"python - <<'END'\n{code}END\n"}[language]
        for language, code in blocks
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["bash", "-euxc", script], cwd=folder, check=True)
