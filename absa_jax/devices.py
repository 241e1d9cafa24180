"""Process-wide settings for speed. Only programs that own the process call them."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Has glibc reuse large blocks. Call it before JAX first computes.

    XLA's CPU backend allocates its scratch memory anew for each call. By default glibc maps
    fresh pages for it, and faulting those in takes a quarter of a training step.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_MAX, 0)
    mallopt(_M_ARENA_MAX, 1)  # Other threads' arenas cannot hold a block over 64 MB.
    mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
