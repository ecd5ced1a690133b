"""Under `torchrun`, every rank runs the command. Rank 0 leads the sweep, and hands the others each job to join.

The machines must share the `output` folder and see the data at the same paths.
"""

import itertools
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import cache, partial
from typing import Any
from unittest.mock import patch

from imsl.errors import Stopped

PATIENCE = timedelta(days=30)  # the others wait while rank 0 checks input or waits for a lock
_sent = itertools.count()


def is_active() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def is_follower() -> bool:
    return is_active() and os.environ["RANK"] != "0"


def hidden() -> AbstractContextManager[Any]:
    """For a user's own script, in which no rank follows another: a job that one of them starts has ranks of its own."""
    others = {key: value for key, value in os.environ.items() if not key.startswith("TORCHELASTIC_")}
    return patch.dict(os.environ, others, clear=True)


def node_count() -> int:
    return int(os.environ["WORLD_SIZE"]) // int(os.environ["LOCAL_WORLD_SIZE"]) if is_active() else 1


def trainer_settings() -> dict[str, int]:
    if not is_active():
        return {}
    return {"trainer.devices": int(os.environ["LOCAL_WORLD_SIZE"]), "trainer.num_nodes": node_count()}


def rank_environment(port: int) -> dict[str, str]:
    """Each job's ranks meet on a port of their own, as the agents' store would still hold the last job's keys."""
    own = {"RANK": os.environ["RANK"], "NODE_RANK": os.environ["GROUP_RANK"]}
    return {**own, "MASTER_PORT": str(port), "TORCHELASTIC_USE_AGENT_STORE": "False"}


def send(order: tuple[Any, ...]) -> int:
    _store().set(str(number := next(_sent)), pickle.dumps(order))
    return number


@contextmanager
def leading(order: tuple[Any, ...]) -> Iterator[Callable[[], None]]:
    """Hands the followers a job, and yields a check that raises a follower's error. The first error ends all ranks."""
    number = send(order)
    try:
        yield partial(raise_failure, number)
    except Exception as error:
        if not isinstance(error, Stopped):  # the others are stopping too, and need time to do so
            report_failure(number, error)
            raise_failure(number)
        raise


def report_failure(number: int, error: Exception) -> None:
    """Only the first is kept, since the others follow from it."""
    _store().compare_set(f"failed/{number}", "", pickle.dumps(error))


def raise_failure(number: int) -> None:
    """Without it, a rank would wait half an hour for one that has failed."""
    if _store().check([f"failed/{number}"]):
        raise pickle.loads(_store().get(f"failed/{number}"))


def dismiss() -> None:
    """Tell the followers that no job is left. The store may live in this process, so wait until they know."""
    send(())
    _store().wait([f"left/{rank}" for rank in range(1, int(os.environ["WORLD_SIZE"]))], timedelta(minutes=2))


def orders() -> Iterator[tuple[int, tuple[Any, ...]]]:
    for number in itertools.count():
        # From this command's own rank 0, over the channel that DDP itself sends pickles through.
        if not (order := pickle.loads(_store().get(str(number)))):
            _store().set(f"left/{os.environ['RANK']}", "")
            return
        yield number, order


@cache
def _store() -> Any:
    import torch.distributed as dist

    store = next(dist.rendezvous("env://", timeout=PATIENCE))[0]
    return dist.PrefixStore(f"imsl/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
