"""The arms of one work run in processes of their own and take turns, so that a change in load hits them alike."""

import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

SPARE_ROUNDS = 4  # to make up for those in which an arm compiled


class Arm(NamedTuple):
    function: str  # `module:function`, which is given the argument and a Clock
    argument: Any
    environment: Mapping[str, str] = {}


class Report(NamedTuple):
    seconds: float
    peak_memory_bytes: int
    compiled_graphs: int  # so far


@dataclass
class Measurement:
    startup_seconds: float  # from a new process to the end of its warm-up round, and any later round that compiled
    seconds: list[float | None] = field(default_factory=list)  # of each round after the warm-up; None if it compiled
    peak_memory_bytes: int = 0
    compiled_graphs: int = 0

    def add(self, report: Report) -> None:
        compiled = report.compiled_graphs > self.compiled_graphs
        self.seconds.append(None if compiled else report.seconds)
        self.startup_seconds += report.seconds if compiled else 0
        self.peak_memory_bytes, self.compiled_graphs = report.peak_memory_bytes, report.compiled_graphs

    @property
    def timed_rounds(self) -> int:
        return len(self.seconds) - self.seconds.count(None)


class Clock:
    """An arm calls `tick` after each step. At the end of a round, it reports and waits for its next turn."""

    def __init__(self, connection: Connection, steps_per_round: int) -> None:
        self._connection, self._steps_per_round, self._steps = connection, steps_per_round, 0
        self._started = time.perf_counter()

    def tick(self) -> None:
        import torch
        from torch._dynamo.utils import counters

        self._steps += 1
        if self._steps % self._steps_per_round:
            return
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds = time.perf_counter() - self._started
        # Reserved, not allocated: a replayed graph's activations are never allocated again.
        memory = torch.cuda.max_memory_reserved() if torch.cuda.is_available() else _peak_resident_bytes()
        self._connection.send(Report(seconds, memory, counters["stats"]["unique_graphs"]))
        if self._connection.recv() == "stop":
            sys.exit()
        self._started = time.perf_counter()


def take_turns(arms: Mapping[str, Arm], rounds: int, steps_per_round: int) -> dict[str, Measurement]:
    """One warm-up round each, then rounds in rotating order, until each arm has `rounds` without compiling."""
    context = multiprocessing.get_context("spawn")
    running: dict[str, tuple[Any, Connection]] = {}
    results = {}
    try:
        for name, arm in arms.items():
            ours, theirs = context.Pipe()
            process = context.Process(target=_run, args=(theirs, arm.function, arm.argument, steps_per_round))
            started = time.perf_counter()
            with _environment(arm.environment):
                process.start()
            theirs.close()
            running[name] = process, ours
            warm_up = ours.recv()
            results[name] = Measurement(time.perf_counter() - started, compiled_graphs=warm_up.compiled_graphs)
        names = list(arms)
        for number in range(rounds + SPARE_ROUNDS):
            if all(result.timed_rounds >= rounds for result in results.values()):
                break
            for name in names[number % len(names) :] + names[: number % len(names)]:
                connection = running[name][1]
                connection.send("go")
                results[name].add(connection.recv())
        for process, connection in running.values():
            connection.send("stop")
            process.join(60)
    except EOFError:
        raise RuntimeError(f"The arm {name} failed; its error is above, unless memory ran out.") from None
    finally:
        for process, _ in running.values():
            process.kill()
            process.join()
    return results


def _run(connection: Connection, function: str, argument: Any, steps_per_round: int) -> None:
    resolve_name(function)(argument, Clock(connection, steps_per_round))


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _peak_resident_bytes() -> int:
    """Not from getrusage, whose figure starts at that of the parent process."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
