import torch
from torch import Tensor, nn

from imsl.config.types import Count, Share, checked
from imsl.models.heads.order import reverse


class BiLSTMHead(nn.Module):
    """IMSL's interaction layer (Li et al. 2021): a BiLSTM across a story's hypotheses, then a linear score.

    Two one-way LSTMs and a reversing gather equal a packed BiLSTM, and need no lengths on the host.

    Args:
        hidden_size: The backbone's width.
        size: Each direction's width, half of the backbone's by default.
        dropout: The dropout rate.

    >>> BiLSTMHead(8)(torch.zeros(2, 3, 8), torch.ones(2, 3, dtype=torch.bool)).shape
    torch.Size([2, 3])
    """

    @checked("head")
    def __init__(self, hidden_size: int, size: Count | None = None, dropout: Share = 0.1) -> None:
        super().__init__()
        size = hidden_size // 2 if size is None else size
        self.dropout = nn.Dropout(dropout)
        self.onward = nn.LSTM(hidden_size, size, batch_first=True)
        self.backward = nn.LSTM(hidden_size, size, batch_first=True)
        self.output = nn.Linear(2 * size, 1)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        vectors = self.dropout(vectors)
        onward, backward = self.onward(vectors)[0], reverse(self.backward(reverse(vectors, mask))[0], mask)
        return self.output(torch.cat([onward, backward], -1))[..., 0]
