"""Any corpus as cases: its rows as the files give them, before anything is dropped, balanced or divided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from context_probe.corpus import Corpus
from context_probe.readers import flute, fnb, impli
from context_probe.readers.sources import find_copy
from context_probe.readers.user_examples import LAYOUTS, Examples, texts_of
from context_probe.records import FIELD_NAMES, IdiomPair, Kind, text_key
from imsl.abductive.stories import CORRECT_ABOVE, Story, StoryCorpus
from imsl.abductive.user_stories import STORIES, is_long, stories_from, story_key
from imsl.core.build import Config, build
from imsl.core.tabular.columns import Layout, Record
from imsl.core.tabular.sources import Reader


def key_of(text: str) -> str:
    """A text without case, spacing and punctuation, unless that is all it has."""
    return text_key(text) or text


@dataclass(frozen=True)
class Case:
    """A context with one candidate to accept or reject, or with several to choose from."""

    where: str
    context: tuple[str, ...]
    candidates: tuple[str, ...]
    correct: tuple[bool, ...] | None  # for each candidate
    phrase: str | None = None

    @cached_property
    def context_key(self) -> tuple[str, ...]:
        return tuple(map(key_of, self.context))

    @cached_property
    def candidate_keys(self) -> tuple[str, ...]:
        return tuple(map(key_of, self.candidates))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two cases with the same texts, whatever the order of their candidates."""
        return self.context_key, tuple(sorted(self.candidate_keys))

    @property
    def answer(self) -> frozenset[str]:
        return frozenset(key for key, right in zip(self.candidate_keys, self.correct or (), strict=False) if right)


@dataclass(frozen=True)
class Cases:
    name: str
    source: str  # "demo" or "real"
    parts: tuple[str, str]  # what the context and a candidate are called
    splits: Mapping[str, Sequence[Case]]  # the one to train on comes first
    notes: Sequence[str] = ()

    @property
    def is_choice(self) -> bool:
        return any(len(case.candidates) > 1 for cases in self.splits.values() for case in cases)


def read_cases(data: Config) -> Cases:
    """From a `data` config. A reader from outside this project is audited by the corpus that it returns."""
    reader = data["_target_"].rpartition(".")[2] if data["_target_"].startswith(("imsl.", "context_probe.")) else ""
    if reader == "read_stories":
        return _stories(data)
    if reader in ("read_pairs", "read_narratives"):
        kind: Kind = "pair" if reader == "read_pairs" else "narrative"
        return _examples(_name(data), "real", kind, _records(LAYOUTS[kind], data, data["path"]), data)
    if reader == "read_impli":
        copy = find_copy("impli", impli.FILES, data["path"], data["source"], "*.tsv", inner="idioms")
        splits: dict[str, list[Case]] = {"train": [], "test": []}
        for file in sorted(copy.folder.glob("*.tsv")):
            splits["test" if impli.is_gold(file.name) else "train"] += map(_of_pair, impli.read_file(file))
        present = {name: cases for name, cases in splits.items() if cases}
        return Cases("IMPLI", copy.source, FIELD_NAMES["pair"], present, ["train is the silver files, test the gold."])
    if reader == "read_fnb":
        copy = find_copy("fnb", fnb.FILES, data["path"], data["source"], "train.jsonl", inner="idiom")
        records = _records(LAYOUTS["narrative"], data, copy.folder)
        return _examples("FigurativeNarrativeBenchmark", copy.source, "narrative", records, {"first_label": 1})
    if reader == "read_flute":
        copy = find_copy("flute", flute.FILES, data["path"], data["source"], flute.FILES[0].name, inner="idiomNLI")
        files = {"train": copy.folder / flute.FILES[0].name, "test": data.get("test_path")}
        records = {name: _records(LAYOUTS["pair"], data, file)["all"] for name, file in files.items() if file}
        return _examples("FLUTE", copy.source, "pair", records, {})
    return _of_corpus(build(data, skip=["fraction"]))


def _name(data: Config) -> str:
    return Path(str(data["path"])).name or str(data["path"])


def _records(layout: Layout, data: Config, source: str | Path) -> dict[str, list[Record]]:
    reader = Reader(layout.mapped(data.get("columns")), data.get("encoding", Reader.encoding), data.get("sheet"))
    return reader.load(reader.tables(source))


def _stories(data: Config) -> Cases:
    records = _records(STORIES, data, data["path"])
    stories, notes = stories_from(records, data["first_label"], data["positive_label"])
    splits = {}
    for name, rows in records.items():
        first_rows: dict[object, Record] = {}
        for number, record in enumerate(rows):
            first_rows.setdefault(story_key(record) if is_long(record) else number, record)
        places = (Path(record.where).name for record in first_rows.values())
        splits[name] = [_of_story(where, story) for where, story in zip(places, stories[name], strict=True)]
    return Cases(_name(data), "real", ("observations", "hypothesis"), splits, notes)


def _examples(name: str, source: str, kind: Kind, records: Mapping[str, Sequence[Record]], data: Config) -> Cases:
    reader = Examples(kind, data.get("language", "en"), data.get("first_label"), data.get("positive_label"))
    examples, notes = reader.read(records)
    splits = {}
    for split, rows in records.items():
        remaining = iter(examples[split])
        splits[split] = [_of_row([next(remaining) for _ in texts_of(record, kind)]) for record in rows]
    return Cases(name, source, FIELD_NAMES[kind], splits, notes)


def _of_corpus(corpus: StoryCorpus | Corpus) -> Cases:
    if isinstance(corpus, Corpus):
        pairs = {name: list(map(_of_pair, examples)) for name, examples in corpus.splits.items() if examples}
        return Cases(corpus.name, corpus.source, FIELD_NAMES[corpus.kind], pairs, corpus.notes)
    splits = {
        name: [_of_story(f"{name}, row {number}", story) for number, story in enumerate(stories, 1)]
        for name, stories in {"train": corpus.train, **corpus.evaluation}.items()
        if stories
    }
    return Cases(corpus.label, corpus.source, ("observations", "hypothesis"), splits, corpus.notes)


def _of_story(where: str, story: Story) -> Case:
    correct = None if story.grades is None else tuple(grade > CORRECT_ABOVE for grade in story.grades)
    return Case(where, (story.obs1, story.obs2), story.hypotheses, correct)


def _of_pair(example: IdiomPair) -> Case:
    return _of_row([example])


def _of_row(examples: Sequence[IdiomPair]) -> Case:
    first = examples[0]
    correct = None if first.label is None else tuple(bool(example.label) for example in examples)
    return Case(first.origin or first.id, first.texts[:1], tuple(e.texts[1] for e in examples), correct, first.idiom)
