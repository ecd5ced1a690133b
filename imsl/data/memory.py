"""Keeps Python's garbage collector from slowing the work on a large corpus."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Reading and tokenising make millions of objects and no cycles. Looking for cycles would double their time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
