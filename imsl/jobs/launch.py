"""Fresh processes for each job, which end together and never outlive the command.

Importing Lightning takes longer than a small job. So it is imported once, in a fork server, and this
process stays light. CUDA does not survive a fork: if those imports have started it, each process makes its own.
"""

import errno
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

from imsl.errors import FastPathError, InputError, JobError, OutOfMemoryJobError, Stopped
from imsl.jobs import signals, torchrun
from imsl.jobs.streams import outliving_their_reader

SECONDS_TO_FAIL = 5  # for a failed rank's siblings to end by themselves and close their W&B run
SECONDS_TO_STOP = 120  # to finish a step and write a checkpoint
DEFAULT_ENVIRONMENT = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    # OpenMP's idle threads spin by default, which on a busy machine slows a job many times over.
    "GOMP_SPINCOUNT": "3000",
    "THP_MEM_ALLOC_ENABLE": "1",  # large tensors in huge pages, which spares a CPU step most of its page faults
    # And glibc keeps what one step frees for the next, up to 1 GiB, where it would hand it back to be zeroed again.
    "GLIBC_TUNABLES": f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold={2**25}:glibc.malloc.trim_threshold={2**30}",
    # oneDNN and PyTorch each keep the CPU kernels of 1,024 shapes by default. Shapes seldom recur after their step,
    # and a large model's job would grow by gigabytes.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # libraries that look for a GPU on import then leave CUDA unstarted
}
OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "cublas_status_alloc_failed")  # in PyTorch's errors
NO_ROOM_TO_WRITE = {
    errno.ENOSPC: "The disk is full. Free some space",
    errno.EDQUOT: "Your disk quota is used up. Free some space",
    errno.EFBIG: "A file would be larger than `ulimit -f` or the file system allows. Raise that limit",
}


_starting = threading.Lock()
stopping = threading.Event()  # ends the jobs that other threads are waiting for


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of the function in a process of its own."""
    return _run(function, arguments, [{}])


def call_on_ranks(function: Callable[..., Any], count: int, where: Mapping[str, str], *arguments: Any) -> Any:
    """Rank 0's result of the function, run by `count` ranks that meet on a fresh port. `where` adds variables."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    if torchrun.is_active():
        with torchrun.leading((function, arguments, port, where)) as watch:
            return _run(function, arguments, [{**where, **torchrun.rank_environment(port)}], watch=watch)
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": str(count), "NODE_RANK": "0", **where}
    return _run(function, arguments, [{**shared, "RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(count)])


def follow_rank_zero() -> None:
    """Under torchrun, be one rank of each job that rank 0 starts. Rank 0 reports how they went."""
    for number, (function, arguments, port, where) in torchrun.orders():
        environment = {**where, **torchrun.rank_environment(port)}
        try:
            _run(function, arguments, [environment], watch=partial(torchrun.raise_failure, number))
        except (FastPathError, InputError, JobError) as error:
            torchrun.report_failure(number, error)


@cache
def has_gpu() -> bool:
    return call(_gpu_count) > 0


def _gpu_count() -> int:
    from imsl.training.hardware import gpu_count

    return gpu_count()


def _start_cuda() -> None:
    """Raises if there is a GPU that this process cannot start, as a fork cannot after its parent has."""
    import torch

    if _gpu_count():
        torch.cuda.init()


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Hides the user's script while a child starts. The child would import it, and so run it a second time."""
    with _starting:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


@cache
def _context() -> Any:
    for key, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(key, value)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["imsl.jobs.preload"])
    try:
        _start_servers()
        _run(_start_cuda, (), [{}], context)
    # If the driver is to blame and not the fork, a GPU job's check says so. A long TMPDIR leaves the server no socket.
    except (JobError, OSError):
        return multiprocessing.get_context("spawn")
    return context


def _start_servers() -> None:
    """They must outlive a stop signal. Without the fork server, this process could not wait for a rank's checkpoint."""
    # Each in a block of its own, since starting the tracker lets SIGTERM through again.
    with signals.held_back():
        resource_tracker.ensure_running()
    with signals.held_back(), _main_module_hidden():
        forkserver.ensure_running()


def _run(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    environments: Sequence[Mapping[str, str]],
    context: Any = None,
    watch: Callable[[], None] = lambda: None,
) -> Any:
    """Calls the function in one process for each of the `environments`, and returns the first one's result.

    `watch` is called while the processes run, and ends them by raising.
    """
    context = context or _context()
    processes = []
    readers = []
    grace = SECONDS_TO_FAIL
    try:
        for environment in environments:
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=_child, args=(writer, function, arguments, {**os.environ, **environment}))
            with _main_module_hidden():
                process.start()
            writer.close()
            processes.append(process)
            readers.append(reader)
        results: dict[int, Any] = {}
        while len(results) < len(readers):
            if stopping.is_set():
                raise Stopped
            watch()
            pending = [reader for index, reader in enumerate(readers) if index not in results]
            for reader in wait(pending, timeout=0.5):
                index = readers.index(reader)
                rank = int(environments[index].get("RANK", 0))
                results[index] = _receive(readers[index], processes[index], rank)
        return results[0]
    except (FastPathError, InputError, JobError):  # a rank has failed, so there is no checkpoint to wait for
        raise
    except BaseException:  # a stop: submitit exits when it requeues a job, and raises its own error when it will not
        grace = SECONDS_TO_STOP
        for process in processes:
            process.terminate()
        raise
    finally:
        _end(processes, grace)


def _receive(reader: Connection, process: BaseProcess, rank: int) -> Any:
    """What a child has sent. If that is an error, or the child has died without a word, this raises."""
    try:
        result = reader.recv()
    except EOFError:
        process.join()
        code = process.exitcode or 0
        if -code in signals.STOP_SIGNALS:
            raise Stopped from None
        cause = f"signal {signal.Signals(-code).name}" if code < 0 else f"status {code}"
        ending = f"Rank {rank} ended with {cause}"
        if code == -signal.SIGKILL:
            raise OutOfMemoryJobError(f"{ending}, perhaps because memory ran out.", rank) from None
        raise JobError(f"{ending}.", rank) from None
    if isinstance(result, Exception):
        raise result
    return result


def _end(processes: Sequence[BaseProcess], grace: float) -> None:
    """Gives the processes `grace` seconds to end, and then kills them. A second Ctrl-C cuts the wait short."""
    deadline = time.monotonic() + grace
    try:
        for process in processes:
            process.join(max(0, deadline - time.monotonic()))
    finally:
        for process in processes:
            process.kill()
            process.join()


def _child(
    writer: Connection, function: Callable[..., Any], arguments: Sequence[Any], environment: Mapping[str, str]
) -> None:
    """All that a child process does: it calls the function, and sends back its result or its error."""
    signals.listen_as_rank()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    try:
        import_module("imsl.jobs.preload")
        with outliving_their_reader():
            result = function(*arguments)
    except Exception as error:
        result = _for_the_user(error)
    writer.send(result)


def _for_the_user(error: Exception) -> Exception:
    """An error that can be sent to the parent, and that names the remedy where one is known."""
    if isinstance(error, FastPathError | InputError | Stopped):
        return type(error)(*error.args)
    if isinstance(error, MemoryError) or any(words in str(error).lower() for words in OUT_OF_MEMORY):
        return OutOfMemoryJobError("The device ran out of memory.")
    # The whole chain of causes is searched, since libraries wrap the system's error in their own.
    report = "".join(traceback.format_exception(error))
    for number, advice in NO_ROOM_TO_WRITE.items():
        if os.strerror(number) in report:
            return JobError(f"{advice} and type the command again; finished jobs are kept.")
    return JobError(report.strip())


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
