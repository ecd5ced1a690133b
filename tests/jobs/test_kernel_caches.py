"""oneDNN keeps a kernel for each shape that it has met, and nearly every batch of a job has new shapes."""

import psutil
import pytest
import torch

from imsl.fast.onednn import product
from imsl.jobs import launch

MEGABYTE = 2**20


def growth_over_new_shapes():
    """By how many bytes this process grows over 800 new shapes, after it has met 200."""
    weight = torch.ones(64, 64)

    def memory_after(lengths):
        for length in lengths:
            product(torch.ones(length, 64), weight)
        return psutil.Process().memory_info().rss

    # The longest come first, so that no later input needs more room.
    before = memory_after(range(1000, 800, -1))
    return memory_after(range(800, 0, -1)) - before


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="PyTorch was built without oneDNN")
def test_the_memory_of_a_job_does_not_grow_with_the_shapes_that_it_meets():
    assert launch.call(growth_over_new_shapes) < 20 * MEGABYTE
