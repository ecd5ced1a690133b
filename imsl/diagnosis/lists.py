"""The examples behind the figures of a diagnosis, for the explorer."""

from imsl.data.contrast import all_right
from imsl.diagnosis.evidence import Evidence
from imsl.report.explorer import ListedExample, RowList
from imsl.report.mistakes import example_row, mistakes

WHOLE, PARTIAL, UNCHANGED, CONTRAST = "whole", "partial", "unchanged", "contrast"


def example_lists(evidence: Evidence, label: str) -> dict[str, RowList]:
    """By their kind. `label` tells them from those of other diagnoses."""
    (whole, partial), model = evidence.pairs, evidence.model
    lists = {
        WHOLE: mistakes(f"{label}: mistakes with the whole input", evidence.whole, whole),
        PARTIAL: mistakes(f"{label}: mistakes with the partial input", evidence.partial, partial),
        UNCHANGED: RowList(
            f"{label}: answers that no swap of the context changes", _unchanged(evidence), marks_changes=True
        ),
    }
    if evidence.contrast:
        title = f"{label}: contrast groups with a mistake"
        lists[CONTRAST] = mistakes(title, model, model.predictions(evidence.contrast), all_right)
    return lists


def _unchanged(evidence: Evidence) -> list[list[ListedExample]]:
    """Each example beside its first swap."""
    pairs = ((example_row(evidence.model, [prediction]) for prediction in pair) for pair in evidence.unchanged)
    return [[own, swapped._replace(about="With another context")] for own, swapped in pairs]
