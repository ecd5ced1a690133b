"""The arms of one work run in processes of their own and take turns, so that a change in load hits them alike."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any


@dataclass
class Measurement:
    startup_seconds: float  # from a new process to the end of its warm-up round
    seconds: list[float] = field(default_factory=list)  # of each later round
    peak_memory_bytes: int = 0


class Clock:
    """An arm calls `tick` after each step. At the end of a round, it reports and waits for its next turn."""

    def __init__(self, connection: Connection, steps_per_round: int) -> None:
        import torch

        self._connection, self._steps_per_round, self._steps = connection, steps_per_round, 0
        self._cuda = torch.cuda if torch.cuda.is_available() else None
        self._memory_after_imports = self._peak_memory()
        self._started = time.perf_counter()

    def tick(self) -> None:
        self._steps += 1
        if self._steps % self._steps_per_round == 0:
            if self._cuda:
                self._cuda.synchronize()
            self._connection.send(
                (time.perf_counter() - self._started, self._peak_memory() - self._memory_after_imports)
            )
            if self._connection.recv() == "stop":
                sys.exit()
            self._started = time.perf_counter()

    def _peak_memory(self) -> int:
        # Reserved, not allocated: a replayed graph's activations are never allocated again.
        return (
            self._cuda.max_memory_reserved()
            if self._cuda
            else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        )


def take_turns(arms: Mapping[str, tuple[str, Any]], rounds: int, steps_per_round: int) -> dict[str, Measurement]:
    """Each arm is a `module:function` and its argument. One warm-up round each, then `rounds` in rotating order."""
    context = multiprocessing.get_context("spawn")
    running: dict[str, tuple[Any, Connection]] = {}
    results = {}
    try:
        for name, (function, argument) in arms.items():
            ours, theirs = context.Pipe()
            process = context.Process(target=_arm, args=(theirs, function, argument, steps_per_round))
            started = time.perf_counter()
            process.start()
            theirs.close()
            running[name] = process, ours
            ours.recv()
            results[name] = Measurement(time.perf_counter() - started)
        names = list(arms)
        for number in range(rounds):
            for name in names[number % len(names) :] + names[: number % len(names)]:
                connection = running[name][1]
                connection.send("go")
                seconds, results[name].peak_memory_bytes = connection.recv()
                results[name].seconds.append(seconds)
        for process, connection in running.values():
            connection.send("stop")
            process.join(60)
    except EOFError:
        raise RuntimeError(f"The arm {name} failed; its error is above.") from None
    finally:
        for process, _ in running.values():
            process.kill()
            process.join()
    return results


def _arm(connection: Connection, function: str, argument: Any, steps_per_round: int) -> None:
    module, _, name = function.partition(":")
    run: Callable[[Any, Clock], None] = getattr(import_module(module), name)
    run(argument, Clock(connection, steps_per_round))
