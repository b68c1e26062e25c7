"""How the command's own process keeps memory. A program that calls the library keeps its own ways."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's names for `mallopt`


def share_one_heap() -> None:
    """Let each batch reuse what the last one freed, whichever thread or library it was. Call it before Arrow loads.

    With a heap each, and pages that go back to the system after every batch, an audit of a million rows
    takes about 30% more memory, and longer.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_THRESHOLD, 32 << 20), (_TRIM_THRESHOLD, 128 << 20)):
            ctypes.CDLL(None).mallopt(setting, value)
