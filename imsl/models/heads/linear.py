from torch import Tensor, nn

from imsl.config.types import Share, checked


class LinearHead(nn.Module):
    """Scores each hypothesis alone.

    Args:
        hidden_size: The backbone's width.
        dropout: The dropout rate.
        bias: Whether the score has one.

    >>> import torch
    >>> LinearHead(8)(torch.zeros(2, 3, 8), torch.ones(2, 3, dtype=torch.bool)).shape
    torch.Size([2, 3])
    """

    @checked("head")
    def __init__(self, hidden_size: int, dropout: Share = 0.1, bias: bool = True) -> None:
        super().__init__()
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(hidden_size, 1, bias=bias)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # A product and a sum, since a matrix kernel may round two equal hypotheses apart and break their tie.
        scores = (self.dropout(vectors) * self.output.weight[0]).sum(-1)
        return scores if self.output.bias is None else scores + self.output.bias
