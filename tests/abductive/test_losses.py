import itertools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import imsl
from imsl.errors import InputError
from imsl.models.losses.approx_ndcg import ApproxNDCGLoss
from imsl.models.losses.hinge import HingeLoss
from imsl.models.losses.joint_softmax_focal import JointSoftmaxFocalLoss
from imsl.models.losses.lambda_rank import LambdaRankLoss
from imsl.models.losses.list_mle import ListMLELoss
from imsl.models.losses.list_net import ListNetLoss
from imsl.models.losses.pair_cross_entropy import PairCrossEntropyLoss
from imsl.models.losses.rank_net import RankNetLoss

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def padded(stories, width=None, junk=math.nan, dtype=torch.float32):
    """Each story is a list of (score, grade). The padding holds junk that must not matter."""
    width = width or max(map(len, stories))
    full = torch.tensor([story + [(junk, 1.0)] * (width - len(story)) for story in stories], dtype=dtype)
    mask = torch.tensor([[place < len(story) for place in range(width)] for story in stories])
    return full[..., 0].clone().requires_grad_(), full[..., 1], mask


def stories(limit):
    hypothesis = st.tuples(st.floats(-limit, limit, width=32), st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0]))
    return st.lists(st.lists(hypothesis, min_size=1, max_size=7), min_size=1, max_size=4)


# The formulas of docs/reference/imsl.md in plain Python: each gives the terms that one story adds to the mean.
def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def softmax(values):
    return [math.exp(value) / sum(map(math.exp, values)) for value in values]


def gains(y):
    ideal = sum((2**grade - 1) / math.log2(2 + rank) for rank, grade in enumerate(sorted(y, reverse=True)))
    return [(2**grade - 1) / ideal if ideal else 0 for grade in y]


def pairs(y):
    return [(i, j) for i, j in itertools.permutations(range(len(y)), 2) if y[i] > y[j]]


def focal(s, y, gamma=2, alpha=0.55):
    correct, wrong = ([math.exp(v) for v, grade in zip(s, y, strict=True) if (grade > 0.5) == side] for side in (1, 0))
    if not correct or not wrong:
        return []
    rest = sum(wrong)
    right = [(alpha, e / (e + rest)) for e in correct]
    right += [(1 - alpha, 1 - sum(e / (c + rest) for c in correct) / len(correct)) for e in wrong]
    return [-sum(beta * abs(1 - p - 1e-8) ** gamma * math.log(p + 1e-8) for beta, p in right)]


def list_mle(s, y):
    ranked = [s[i] for i in sorted(range(len(y)), key=lambda i: -y[i])]
    return [-sum(math.log(softmax(ranked[start:])[0]) for start in range(len(ranked)))]


def approx_ndcg(s, y):
    ranks = [1 + sum(sigmoid(other - own) for j, other in enumerate(s) if j != i) for i, own in enumerate(s)]
    return [-sum(gain / math.log2(1 + rank) for gain, rank in zip(gains(y), ranks, strict=True))]


def lambda_rank(s, y):
    order, g = sorted(range(len(s)), key=lambda i: -s[i]), gains(y)
    discount = [1 / math.log2(2 + order.index(i)) for i in range(len(s))]
    return [-abs(g[i] - g[j]) * abs(discount[i] - discount[j]) * math.log2(sigmoid(s[i] - s[j])) for i, j in pairs(y)]


REFERENCES = {
    JointSoftmaxFocalLoss: focal,
    ListNetLoss: lambda s, y: [-sum(p * math.log(q) for p, q in zip(softmax(y), softmax(s), strict=True))],
    ListMLELoss: list_mle,
    ApproxNDCGLoss: approx_ndcg,
    LambdaRankLoss: lambda_rank,
    RankNetLoss: lambda s, y: [math.log(1 + math.exp(s[j] - s[i])) for i, j in pairs(y)],
    HingeLoss: lambda s, y: [max(0, 1 - s[i] + s[j]) for i, j in pairs(y)],
    PairCrossEntropyLoss: lambda s, y: [-math.log(softmax([s[i], s[j]])[0]) for i, j in pairs([g > 0.5 for g in y])],
}
TIED = [[(1.0, 1.0), (1.0, 0.5), (-0.5, 0.5), (2.0, 0.0), (0.0, 1.0)], [(0.3, 0.0), (0.7, 1.0)], [(0.1, 0.0)] * 3]


@pytest.mark.parametrize(
    ("scores", "targets", "gamma", "alpha", "expected"),
    [
        ([0, 0], [1, 0], 2, 0.55, 0.1732868),
        ([0, 0], [1, 0], 0, 0.5, 0.6931472),
        ([2, 1, -1, 0.5], [1, 1, 0, 0], 2, 0.55, 0.0709156),
        ([2, 1, -1, 0.5], [1, 1, 0, 0], 1, 0.45, 0.1752644),
        ([-3, 2, 4], [1, 0, 0], 3, 0.5, 4.2783213),
        ([0.3, -0.2, 1.5, 0.9, -2], [0, 1, 1, 1, 0], 0.5, 0.55, 0.8339066),
    ],
)
def test_focal_loss_gives_the_worked_values(scores, targets, gamma, alpha, expected):
    scores, targets = torch.tensor([scores]), torch.tensor([targets])
    loss = imsl.JointSoftmaxFocalLoss(gamma=gamma, alpha=alpha)(scores, targets, torch.ones_like(targets))
    assert loss.item() == pytest.approx(expected, abs=1e-6)


def assert_matches_reference(loss, batch):
    terms = [term for story in batch for term in REFERENCES[loss](*map(list, zip(*story, strict=True)))]
    scores, targets, mask = padded(batch, width=9)
    assert loss()(scores, targets, mask).item() == pytest.approx(sum(terms) / max(1, len(terms)), rel=1e-4, abs=1e-5)
    assert loss().count(targets, mask) == len(terms)


@pytest.mark.parametrize("loss", REFERENCES)
def test_value_with_ties_and_padding(loss):
    assert_matches_reference(loss, TIED)


@pytest.mark.parametrize("loss", REFERENCES)
@seeded
@given(stories(6))
def test_value_on_any_stories(loss, batch):
    assert_matches_reference(loss, batch)


@pytest.mark.parametrize("loss", REFERENCES)
@seeded
@given(stories(1e4))
def test_finite_with_finite_gradients_and_none_for_padding(loss, batch):
    scores, targets, mask = padded(batch, width=8)
    value = loss()(scores, targets, mask)
    value.backward()
    assert value.isfinite() and scores.grad.isfinite().all()
    assert not scores.grad[~mask].any()


@seeded
@given(stories(1e4), st.sampled_from([0, 0.01, 0.5, 1, 5, 50]), st.sampled_from([torch.float32, torch.bfloat16]))
def test_focal_loss_is_finite_for_any_gamma(batch, gamma, dtype):
    scores, targets, mask = padded([*batch, [(1e4, 1.0), (-1e4, 0.0)], [(-1e4, 1.0), (1e4, 0.0)]], dtype=dtype)
    value = JointSoftmaxFocalLoss(gamma)(scores, targets, mask)
    value.backward()
    assert value.dtype == torch.float32 and value.isfinite() and scores.grad.isfinite().all()


@seeded
@given(stories(20), st.floats(-100, 100), st.randoms(use_true_random=False))
def test_focal_loss_ignores_padding_order_and_shift(batch, shift, random):
    changed = [[(score + shift, grade) for score, grade in random.sample(story, len(story))] for story in batch]
    loss = JointSoftmaxFocalLoss()
    expected = loss(*padded(batch, junk=0.0)).item()
    assert loss(*padded(changed[::-1], width=12, junk=math.inf)).item() == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_focal_gradient_is_the_loss_s_own():
    scores, targets, mask = padded(TIED, junk=0.0, dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda s: JointSoftmaxFocalLoss(0.5)(s, targets, mask), scores)


@pytest.mark.parametrize("arguments", [{"gamma": -1}, {"gamma": math.nan}, {"gamma": "two"}, {"alpha": 1.5}])
def test_bad_parameters_are_named(arguments):
    with pytest.raises(InputError, match=f"loss.{next(iter(arguments))}"):
        JointSoftmaxFocalLoss(**arguments)
