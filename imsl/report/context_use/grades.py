"""The words in which a diagnosis answers, and the limits between them. docs/reference/diagnosis.md explains them."""

YES = "yes"
IN_PART = "in part"
NO = "no"
UNDECIDED = "undecided"
NO_FINDING = "no finding"
WITHHELD = "withheld"  # since inputs were cut

FEWEST_CLUSTERS = 10  # for any one figure
# As shares of the change that a model would show if its answers followed the context alone.
HARDLY = 0.1
MOSTLY = 0.5
RELIABLE = 0.8  # as a share of contrast groups, or of substituted answers


def grade(value: float, lower: float, upper: float) -> str:
    """No up to `lower`, yes from `upper`, and else in part."""
    if value <= lower:
        return NO
    return IN_PART if value < upper else YES
