"""The signals that ask a job to save a checkpoint and stop.

A scheduler may send them to every process of a job at once, so each of those processes must be ready for them.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

# Slurm sends one of these ahead of a time limit. Submitit asks for SIGUSR2, and most batch scripts for SIGUSR1.
ADVANCE_WARNINGS = (signal.SIGUSR1, signal.SIGUSR2)
STOP_SIGNALS = (signal.SIGTERM, *ADVANCE_WARNINGS)


@contextmanager
def held_back() -> Iterator[None]:
    """A process that is started in this block gets no stop signal until it calls `let_through`."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def let_through() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def listen_as_rank() -> None:
    """From here on an advance warning acts as SIGTERM, which the training loop answers with a checkpoint."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for warning in ADVANCE_WARNINGS:
        signal.signal(warning, lambda *_: signal.raise_signal(signal.SIGTERM))
