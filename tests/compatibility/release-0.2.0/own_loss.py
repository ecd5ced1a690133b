"""A user's own loss, which builds on one of imsl's."""

from imsl.abductive.losses.hinge import HingeLoss


class OwnLoss(HingeLoss):
    """The hinge loss under another name."""
