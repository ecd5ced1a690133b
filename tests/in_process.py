"""Runs one-rank jobs in the process of the tests, which is quick.

tests/api/test_training.py shows that the launcher gives the same results.
"""

import pickle
from contextlib import contextmanager
from importlib import import_module

import pytest

from imsl.jobs import launch


def _call(function, *arguments):
    import_module("imsl.jobs.preload")
    function, arguments = pickle.loads(pickle.dumps((function, arguments)))  # as on their way to a child
    return function(*arguments)


@contextmanager
def jobs_in_this_process():
    on_ranks = launch.call_on_ranks

    def call_on_ranks(function, count, where, *arguments):
        return _call(function, *arguments) if count == 1 else on_ranks(function, count, where, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "call", _call)
        patch.setattr(launch, "call_on_ranks", call_on_ranks)
        yield
