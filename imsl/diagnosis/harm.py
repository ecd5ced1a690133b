"""How much a finding of an audit matters. The weights are a convention, which docs/reference/audit.md gives."""

from imsl.diagnosis.findings import Finding

HIGH, MEDIUM = 0.1, 0.01
# For each check: how far it spoils a result if it holds for every row, and how.
CHECKS = {
    "shortcut": (1.0, "Where it beats that answer, a model can gain without understanding the input."),
    "shared_rows": (1.0, "A model can answer these from memory, which inflates its score."),
    "conflicting_labels": (1.0, "At least one label of each is wrong."),
    "equal_candidates": (1.0, "No model can choose between equal candidates."),
    "shared_contexts": (0.5, "A model has met these contexts already, which can inflate its score."),
    "answers_not_in_passage": (0.5, "A model can get these right only from memory, or by rewording the passage."),
    "answers_in_question": (0.2, "A model can copy these answers without reading the passage."),
    "placeholder_labels": (0.5, "An accuracy on these rows means nothing."),
    "duplicates": (0.2, "Repeated rows count more than once."),
    "missing_labels": (0.2, "These rows can be neither trained on nor scored."),
    "shared_phrases": (0.05, "A score on these says little about new idioms."),
    "unbalanced_labels": (0.05, "A constant answer scores well, so compare with that and not with chance."),
    "ordered_labels": (0.05, "A split or a sample that keeps this order is not a random one."),
}


def harm(finding: Finding) -> float:
    """From 0 to 1: the check's weight, times the share of the split that it affects."""
    return CHECKS[finding.check][0] * (finding.count / finding.total if finding.extent is None else finding.extent)


def level(finding: Finding) -> str:
    return "high" if harm(finding) >= HIGH else "medium" if harm(finding) >= MEDIUM else "low"


def consequence(finding: Finding) -> str:
    return CHECKS[finding.check][1]
