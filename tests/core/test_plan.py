from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.core.batch import TEXT, Item, Pack, collate
from imsl.core.plan import Batching, capacities_for, fill_packs, plan_epochs, size_in
from imsl.core.tokens import Encoded, TokenTable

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
def test_every_epoch_has_each_example_once_in_equally_many_steps(sizes, slots, step_size, random):
    items = items_of(sizes)
    plan = plan_epochs([random.sample(items, len(items)) for _ in range(3)], size, Batching(100, step_size), slots)
    assert len({len(steps) for steps in plan}) == 1
    for steps in plan:
        assert sorted(item for step in steps for pack in step for item in pack) == items
        assert all(len(step) == slots for step in steps)
        if step_size:
            assert all(sum(map(len, step)) == step_size for step in steps[:-1])
        else:
            assert all(len(pack) == 1 or sum(map(size, pack)) <= 100 for step in steps for pack in step)


def test_looking_ahead_fills_the_packs():
    sizes = [70 + (index * 7919) % 700 for index in range(2000)]
    assert sum(sizes) / (2048 * len(fill_packs(items_of(sizes), size, 2048))) > 0.96


def shapes_and_packs(lengths, batching, slots=1):
    table = TokenTable.of(Encoded([5] * length, [0] * length) for length in lengths)
    plan = plan_epochs([items_of(lengths)], size_in(table), batching, slots)
    capacities = capacities_for(plan, table.lengths)
    for shape in capacities:  # a graph is captured on filler alone
        sample = Pack.of(table, [], shape)
        assert (len(sample.ids), len(sample.lengths), sample.longest) == shape
    return capacities, [collate({TEXT: table}, pack, capacities=capacities) for step in plan[0] for pack in step]


@seeded
@given(st.lists(st.integers(1, 300), min_size=1, max_size=60), st.integers(1, 4), st.none() | st.integers(1, 20))
def test_every_pack_takes_one_of_the_fixed_shapes(lengths, slots, step_size):
    capacities, batches = shapes_and_packs(lengths, Batching(500, step_size), slots)
    found = {(len(batch.text.ids), len(batch.text.lengths), max(lengths)) for batch in batches}
    assert found == set(capacities)
    assert all(0 <= length <= batch.text.longest for batch in batches for length in batch.text.lengths)


def test_a_few_large_steps_do_not_set_the_shape_of_all():
    usual, large = [100, 120] * 20, [400, 500]
    assert [shape.tokens for shape in shapes_and_packs(usual + large, Batching(size=2))[0]] == [256, 1024]
    assert [shape.tokens for shape in shapes_and_packs(usual + large, Batching(tokens=1024))[0]] == [1024]
