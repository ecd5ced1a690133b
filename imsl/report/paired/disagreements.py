"""The examples behind a comparison: those on which the systems differ, and each system's mistakes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imsl.report.explorer import RIGHT_ANSWER, ListedExample, RowList, Tag, list_rows
from imsl.report.paired.contest import Contest, Entrant
from imsl.report.sources.sheets import SeenExample
from imsl.report.wording import counted

NO_ANSWER = "none"


class RowsOfFile(NamedTuple):
    columns: list[str]
    rows: list[dict[str, str]]


def name_of_mistakes(entrant: Entrant) -> str:
    """What links on the page call the list of that system's mistakes."""
    return f"mistakes of {entrant.name}"


class Disagreements:
    """The answers of a contest's systems, side by side."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.systems = [entrant for entrant in contest.entrants if not entrant.sheet.is_ensemble]

    @cached_property
    def positions(self) -> list[int]:
        """Of the examples on which the systems differ. A system with several seeds counts by its commonest answer."""
        outcomes = []
        if all(entrant.scoring.answers is not None for entrant in self.systems):
            outcomes.append([_commonest_answers(entrant) for entrant in self.systems])
        if not outcomes or all(len(entrant.sample.seeds) == 1 for entrant in self.systems):
            outcomes.append([np.median(entrant.scoring.values, axis=0).tolist() for entrant in self.systems])

        differs = np.zeros(len(self.contest.examples), dtype=bool)
        for by_system in outcomes:
            differs |= [len(set(own)) > 1 for own in zip(*by_system, strict=True)]
        return np.flatnonzero(differs).tolist()

    @cached_property
    def _shown_answers(self) -> dict[str, list[str]]:
        return {entrant.name: _shown_answers(entrant) for entrant in self.contest.entrants}

    def as_rows(self) -> RowsOfFile:
        """For each example on which they differ: its id, its label, each system's answer, and its texts."""
        columns = {name: name for name in ("id", "label")}
        system_columns = [_free_name(entrant.name, "system", columns) for entrant in self.systems]
        text_columns: dict[str, str] = {}

        rows = []
        for position in self.positions:
            example = self.contest.examples[position]
            row = {"id": example.id, "label": ", ".join(example.right)}
            for column, entrant in zip(system_columns, self.systems, strict=True):
                row[column] = self._shown_answers[entrant.name][position]
            for name, text in _named_texts(example).items():
                if name not in text_columns:
                    text_columns[name] = _free_name(name, "field", columns)
                row[text_columns[name]] = text
            rows.append(row)
        return RowsOfFile(list(columns), rows)

    def explorer(self) -> str | None:
        """The page's lists of examples, or None if no source has their texts."""
        examples = self.contest.examples
        if not any(example.texts or example.candidates for example in examples):
            return None

        # An entry of a list is a group of rows. Here it is one row, which shows the answers of all the systems.
        entries = [[self._listed(position)] for position in range(len(examples))]
        lists = {}
        if self.positions:
            lists["differences"] = RowList("The systems' answers differ", [entries[at] for at in self.positions])
        full_marks = 1.0 if self.contest.metric.higher_is_better else 0.0
        for entrant in self.contest.entrants:
            title = f"Mistakes of {entrant.name}"
            if len(entrant.sample.seeds) > 1:
                title += f", in any of {len(entrant.sample.seeds)} seeds"
            wrong = np.flatnonzero((entrant.scoring.values != full_marks).any(axis=0))
            lists[name_of_mistakes(entrant)] = RowList(title, [entries[at] for at in wrong])
        return list_rows("Examples", lists)

    def _listed(self, position: int) -> ListedExample:
        example = self.contest.examples[position]
        texts = _named_texts(example)
        if example.columns.get("phrase"):
            texts["phrase"] = example.columns["phrase"]
        lines = [f"{name}: {answers[position]}" for name, answers in self._shown_answers.items()]
        texts["The systems' answers"] = "\n".join(lines)
        texts[RIGHT_ANSWER] = ", ".join(example.right) or "not given"
        return ListedExample.of(example.id, texts, self._tags(position) if example.candidates else ())

    def _tags(self, position: int) -> list[Tag]:
        """For the right candidates, and for each that a system has chosen in any of its seeds."""
        choosers = defaultdict(list)
        for entrant in self.contest.entrants:
            if entrant.scoring.answers is not None:
                for answer in dict.fromkeys(entrant.scoring.answers[:, position].tolist()):
                    choosers[answer].append(entrant.name)
        right = [Tag.right(name) for name in self.contest.examples[position].right]
        return right + [Tag.chosen(answer, "; ".join(names)) for answer, names in choosers.items()]


def _free_name(name: str, kind: str, taken: dict[str, str]) -> str:
    """Adds a column to those `taken`, under a name that none of them has. A document may have its own `id`."""
    while name in taken:
        name = f"{name} ({kind})"
    taken[name] = name
    return name


def _named_texts(example: SeenExample) -> dict[str, str]:
    """Its fields by their names, and then its candidates by number."""
    texts = dict(example.texts)
    for number, candidate in enumerate(example.candidates, 1):
        texts[f"candidate {number}"] = candidate
    return texts


def _commonest_answers(entrant: Entrant) -> Sequence[str | None]:
    answers = entrant.scoring.answers
    assert answers is not None
    if len(answers) == 1:
        return answers[0].tolist()
    return [Counter(of_seeds).most_common(1)[0][0] for of_seeds in answers.T]


def _shown_answers(entrant: Entrant) -> list[str]:
    """Each example's answer or, where the source does not give it, its score."""
    scoring = entrant.scoring
    if scoring.answers is None:
        words = {1.0: "right", 0.0: "wrong"} if scoring.higher_is_better else {}
        return [words.get(value, f"{value:.3g}") for value in scoring.values.mean(axis=0).tolist()]
    if len(scoring.answers) == 1:
        return [answer or NO_ANSWER for answer in scoring.answers[0]]
    return [_answers_of_seeds(of_seeds) for of_seeds in scoring.answers.T]


def _answers_of_seeds(answers: Sequence[str | None]) -> str:
    """Such as "literal (2 seeds), figurative (1 seed)", or just the answer if they all give the same."""
    counts = Counter(answer or NO_ANSWER for answer in answers).most_common()
    if len(counts) == 1:
        return counts[0][0]
    return ", ".join(f"{answer} ({counted(count, 'seed')})" for answer, count in counts)
