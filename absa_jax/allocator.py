"""The memory allocator, which decides a good part of the speed on a CPU."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Has glibc reuse large blocks. For programs that own the process, before JAX computes.

    XLA's CPU backend allocates its scratch memory anew for each call. By default glibc maps
    fresh pages for it, and faulting those in takes a quarter of a training step.
    """
    if _GLIBC is not None:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # Other threads' arenas cannot hold a block over 64 MB.
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def release_freed_memory() -> None:
    """Returns unused pages to the system, so that gaps between kept blocks do not pile up."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
