from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.config.schema import BatchConfig
from imsl.models.batch import Item
from imsl.training.plan import fill_packs, plan_epochs

seeded = settings(derandomize=True, deadline=None, max_examples=100)


def items_of(sizes):
    return [Item((row,), (size,)) for row, size in enumerate(sizes)]


def size(item):
    return item.targets[0]


@seeded
@given(
    st.lists(st.integers(1, 120), min_size=1, max_size=60),
    st.integers(1, 6),
    st.none() | st.integers(1, 9),
    st.randoms(use_true_random=False),
)
def test_every_epoch_has_each_example_once_in_equally_many_steps(sizes, micro_batches, step_size, random):
    items = items_of(sizes)
    plan = plan_epochs(
        [random.sample(items, len(items)) for _ in range(3)],
        size,
        BatchConfig(tokens=100, size=step_size),
        micro_batches,
    )
    assert len({len(steps) for steps in plan}) == 1
    for steps in plan:
        assert sorted(item for step in steps for pack in step for item in pack) == items
        assert all(len(step) == micro_batches for step in steps)
        if step_size:
            assert all(sum(map(len, step)) == step_size for step in steps[:-1])
        else:
            assert all(len(pack) == 1 or sum(map(size, pack)) <= 100 for step in steps for pack in step)


def test_looking_ahead_fills_the_packs():
    sizes = [70 + (index * 7919) % 700 for index in range(2000)]
    assert sum(sizes) / (2048 * len(fill_packs(items_of(sizes), size, 2048))) > 0.96
