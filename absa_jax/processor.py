"""What the processor can multiply. Only Linux tells; elsewhere it counts as having nothing."""

import functools
from pathlib import Path

_INSTRUCTIONS = {
    "bfloat16": {"avx512_bf16", "amx_bf16"},
    "int8": {"avx512_vnni", "avx_vnni", "amx_int8"},
}


def multiplies(precision: str) -> bool:
    """Whether it has instructions for `precision`. Without them, float32 is as fast or faster."""
    return not _INSTRUCTIONS[precision].isdisjoint(describe("flags").split())


@functools.cache
def describe(field: str) -> str:
    """A field of /proc/cpuinfo, such as `flags` or `model name`."""
    info = Path("/proc/cpuinfo")
    if not info.exists():
        return ""
    with info.open() as lines:
        return next(
            (line.partition(":")[2].strip() for line in lines if line.startswith(field)), ""
        )
