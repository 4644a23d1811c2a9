"""How a process frees its memory: Python's cycle collector, and the C library's heap."""

import atexit
import ctypes
import gc
import platform

from labelfuse.limits import MAX_BATCH_ITEMS

_M_ARENA_MAX = -8  # from malloc.h


def collect_rarely() -> None:
    """Call it before the large imports, which otherwise spend a third of their time collecting."""
    # The largest batches' objects come and go between two collections. To walk them would free
    # nothing, and stop every request for up to a tenth of a second.
    gc.set_threshold(30 * MAX_BATCH_ITEMS)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)  # or the exit would walk every object once more


def share_freed_memory() -> None:
    """glibc keeps what each thread frees for that thread, so that their peaks would add up."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
