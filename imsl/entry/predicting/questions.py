"""What the rows of an input ask of a model, for each study."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from imsl.abductive.user_stories import STORIES, is_long, story_key
from imsl.core.build import Config
from imsl.core.errors import InputError
from imsl.core.files import fingerprint
from imsl.core.tabular.candidates import candidates_of
from imsl.core.tabular.columns import Layout, Record
from imsl.core.tabular.sources import Reader, Table


@dataclass(frozen=True)
class Answer:
    """What a model says of one row. `scores` has one value for each of the row's candidates."""

    scores: tuple[float, ...]
    truncated: int
    fields: dict[str, Any]  # for a row with one candidate: its `prediction`, and perhaps its `rank`


class Questions(Protocol):
    @property
    def layout(self) -> Layout: ...

    def candidates(self, record: Record) -> Sequence[str]:
        """Raises InputError for a row that cannot be scored."""

    def group(self, record: Record) -> str | None:
        """What the row shares with those that must be scored with it."""

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]: ...

    @property
    def fields(self) -> tuple[str, ...]:
        """The keys of `Answer.fields`."""


class StoryQuestions:
    layout, fields = STORIES, ("rank", "prediction")

    def candidates(self, record: Record) -> Sequence[str]:
        story_key(record)
        return (record.text("hypothesis"),) if is_long(record) else candidates_of(record, "hypotheses")

    def group(self, record: Record) -> str | None:
        return fingerprint(story_key(record)) if is_long(record) else None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        groups: dict[Hashable, list[tuple[str, str, str]]] = {}
        places = []
        for number, record in enumerate(records):
            _, obs1, obs2 = story_key(record)
            triples = groups.setdefault(key := self.group(record) or number, [])
            own = [(obs1, hypothesis, obs2) for hypothesis in self.candidates(record)]
            places.append((key, slice(len(triples), len(triples) + len(own))))
            triples += own
        results = dict(zip(groups, model.score_groups(list(groups.values())), strict=True))
        answers = []
        for key, part in places:
            scores, truncated = results[key]
            own_score = scores[part.start]
            rank = 1 + sum(score > own_score for score in scores)
            is_best = None if rank == 1 and scores.count(own_score) > 1 else int(rank == 1)
            answers.append(Answer(scores[part], sum(truncated[part]), {"rank": rank, "prediction": is_best}))
        return answers


class PairQuestions:
    fields = ("prediction",)

    def __init__(self, kind: Any, language: str) -> None:
        # Finding spans brings slow imports that stories do not need.
        from context_probe.readers import user_examples

        self._module, self._examples = user_examples, user_examples.Examples(kind, language)
        self.layout = user_examples.LAYOUTS[kind]

    def candidates(self, record: Record) -> Sequence[str]:
        return [second for _, second in self._module.texts_of(record, self._examples.kind)]

    def group(self, record: Record) -> None:
        return None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        rows = [self._examples.located(self._examples.of(record)) for record in records]
        results = iter(model.score_groups([[example] for row in rows for example in row]))
        names, answers = self._module.LABEL_NAMES[self._examples.kind], []
        for row in rows:
            own = [next(results) for _ in row]
            no, yes = own[0].scores
            scores, truncated = tuple(result.scores[1] for result in own), sum(result.truncated[0] for result in own)
            answers.append(Answer(scores, truncated, {"prediction": None if no == yes else names[yes > no]}))
        return answers


def open_input(config: Config, trained: Config) -> tuple[Questions, Reader, Table]:
    """The first reading that fits the input's columns. Those that were mapped in training need not be mapped again."""
    data, refusals = config["data"], []
    given = {role: name for role, name in data["columns"].items() if name is not None}
    remembered = {role: name for role, name in (trained["data"].get("columns") or {}).items() if role != "label"}
    for questions in _kinds(trained, data["language"] or trained["data"].get("language", "en")):
        for columns in (remembered | given, given):
            try:
                reader = Reader(questions.layout.mapped(columns), data["encoding"], data["sheet"], "input")
                table = _one_of(reader.tables(config["input"]), config["input_split"])
                reader.layout.check_chosen(table.name, list(next(reader.records(table)).row.values))
                return questions, reader, table
            except InputError as error:
                refusal = str(error)
        refusals.append(refusal)
    raise InputError(refusals[0] if len(set(refusals)) == 1 else "As pairs: {}\nAs narratives: {}".format(*refusals))


def _kinds(trained: Config, language: str) -> Iterator[Questions]:
    if trained["study"] == "abductive":
        yield StoryQuestions()
    else:
        yield from (PairQuestions(kind, language) for kind in ("pair", "narrative"))


def _one_of(tables: dict[str, Table], split: str | None) -> Table:
    if split is None and len(tables) == 1:
        return next(iter(tables.values()))
    if split not in tables:
        raise InputError(f"input holds {', '.join(tables)}. Choose one, such as input_split={list(tables)[-1]}.")
    return tables[split]
