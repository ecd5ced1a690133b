import pytest
import torch
from torch import nn

from imsl.models.heads.bilstm import BiLSTMHead
from imsl.models.heads.linear import LinearHead
from imsl.models.heads.set_attention import SetAttentionHead

LENGTHS = torch.tensor([5, 2, 3])
MASK = torch.arange(5) < LENGTHS[:, None]


@pytest.fixture
def vectors():
    torch.manual_seed(0)
    return torch.randn(3, 5, 8)


def test_bilstm_equals_a_packed_bidirectional_lstm(vectors):
    head, reference = BiLSTMHead(8).eval(), nn.LSTM(8, 4, batch_first=True, bidirectional=True)
    reference.load_state_dict(
        head.onward.state_dict() | {f"{name}_reverse": value for name, value in head.backward.state_dict().items()}
    )
    packed = nn.utils.rnn.pack_padded_sequence(vectors, LENGTHS, batch_first=True, enforce_sorted=False)
    states = nn.utils.rnn.pad_packed_sequence(reference(packed)[0], batch_first=True)[0]
    torch.testing.assert_close(head(vectors, MASK)[MASK], head.output(states)[..., 0][MASK])


@pytest.mark.parametrize("kind", [BiLSTMHead, LinearHead, SetAttentionHead])
def test_padding_changes_no_score(kind, vectors):
    head = kind(8).eval()
    torch.testing.assert_close(head(vectors, MASK)[1, :2], head(vectors[1:2, :2], MASK[1:2, :2])[0])


@pytest.mark.parametrize(("kind", "order_free"), [(SetAttentionHead, True), (BiLSTMHead, False)])
def test_only_set_attention_ignores_order_while_reading_the_other_hypotheses(kind, order_free, vectors):
    head, story, mask, order = kind(8).eval(), vectors[:1], MASK[:1], [3, 0, 4, 2, 1]
    assert torch.allclose(head(story[:, order], mask), head(story, mask)[:, order], atol=1e-6) == order_free
    assert not torch.allclose(head(story[:, :2], mask[:, :2]), head(story, mask)[:, :2], atol=1e-4)
