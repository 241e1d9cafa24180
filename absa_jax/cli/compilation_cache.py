"""Keeps compiled programs between commands."""

import contextlib
import glob
import hashlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from absa_jax import processor
from absa_jax.folders import cache_folder

_LARGEST_BYTES = 2**30
_FAULT = re.compile(r"Error (reading|writing) persistent compilation cache entry for '([^']+)'")


def keep_compiled_programs() -> None:
    """Turns on JAX's cache, unless the user has set it up. Call it before JAX is imported."""
    if "JAX_COMPILATION_CACHE_DIR" in os.environ or (folder := _private_folder()) is None:
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_LARGEST_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    show = warnings.showwarning

    def drop_damaged_entries(message: Warning | str, *details: Any, **more: Any) -> None:
        """JAX compiles anew after such a fault, but would never replace the entry."""
        if not (fault := _FAULT.match(str(message))):
            return show(message, *details, **more)
        for path in folder.glob(f"{glob.escape(fault[2])}-*"):
            with contextlib.suppress(OSError):
                path.unlink()
        return None

    warnings.showwarning = drop_damaged_entries


def _private_folder() -> Path | None:
    """The entries run as code, so nobody else may be able to write there."""
    if not hasattr(os, "getuid"):
        return None
    # A program may use any instruction of the processor that it was compiled on.
    kind = hashlib.sha256(processor.describe("flags").encode()).hexdigest()[:8]
    folder = cache_folder() / f"compiled-{os.getuid()}-{kind}"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o022 else None
