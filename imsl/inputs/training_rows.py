"""Which of a corpus's training rows a job trains on, and the examples that they make."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from imsl.config.schema import JobConfig, StoriesConfig
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.splits import nested_share, shuffled
from imsl.errors import InputError

# Rows that are drawn together or not at all: those of one story, or those of one cluster of texts.
Group = list[Example]


@dataclass(frozen=True)
class Selection:
    """What is left of the training rows after the config's limits, the partial model's fold and `data.fraction`.

    Args:
        drawn: The groups to train on.
        held_out: The groups of the partial model's fold, which it predicts. Other jobs have none.
        counts: For run.json.
        notes: On rows that cannot be trained on.
        stand_ins: On rows that the config leaves out.
    """

    drawn: Sequence[Group] = ()
    held_out: Sequence[Group] = ()
    counts: dict[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    stand_ins: Sequence[str] = ()


def select_rows(config: JobConfig, corpus: Corpus) -> Selection:
    """The rows that a job trains on."""
    if corpus.shape == "choice":
        return _select_choices(config, corpus)

    by_cluster = defaultdict(list)
    for example in corpus.train:
        by_cluster[example.cluster_key].append(example)
    drawn, held_out = _draw(list(by_cluster.values()), config)

    count = sum(map(len, drawn))
    stand_in = f"Trained on {count:,} of {len(corpus.train):,} training examples."
    counts = {"train": count, "available_train": len(corpus.train)}
    return Selection(drawn, held_out, counts, stand_ins=[stand_in] if config.data.fraction < 1 else [])


def examples_of(groups: Sequence[Group], config: JobConfig) -> list[Example]:
    """What a model is trained on, in an order that does not depend on that of the file."""
    rows = list(chain(*groups))
    if rows and not rows[0].candidates:
        return sorted(rows, key=lambda row: (row.texts, row.spans, row.label, row.id))
    if config.stories.unit == "row":
        return rows
    return [merged(group) for group in groups]


def merged(rows: Sequence[Example]) -> Example:
    """One example with all the candidates of a story's rows. A candidate's grade is its wins over its appearances."""
    results = defaultdict(list)
    for row in rows:
        for candidate, grade in zip(row.candidates, row.candidate_grades or (), strict=True):
            results[candidate].append(grade)
    grades = tuple(sum(wins) / len(wins) for wins in results.values())
    return replace(rows[0], candidates=tuple(results), grades=grades)


def stories_of(rows: Sequence[Example]) -> list[Group]:
    """Choices with the same id and the same fields are the rows of one story."""
    stories = defaultdict(list)
    for row in rows:
        stories[row.id, *row.fields.values()].append(row)
    return list(stories.values())


def content_key(example: Example) -> str:
    """Finds a training example among the partial model's predictions, where ids would not: training rows share them."""
    return fingerprint([example.all_texts, () if example.candidates else example.spans])


def _select_choices(config: JobConfig, corpus: Corpus) -> Selection:
    usable = [row for row in corpus.train if len(set(row.candidates)) > 1]
    if not usable:
        raise InputError(f"{corpus.name} has no training row with two different hypotheses.")
    available = stories_of(usable)
    limited = _within_limits(available, config.stories)
    drawn, held_out = _draw(limited, config)

    dropped = len(corpus.train) - len(usable)
    counts = {
        "train_stories": len(drawn),
        "train_rows": sum(map(len, drawn)),
        "available_train_stories": len(available),
        "available_train_rows": len(usable),
        "dropped_train_rows": dropped,
    }
    notes = [f"Dropped {dropped:,} training rows whose hypotheses are equal."] if dropped else []
    stand_ins = []
    kept = sum(map(len, limited))
    if kept < len(usable):
        stand_ins.append(
            f"Training is limited to {kept:,} of {len(usable):,} rows. "
            "stories.max_stories=null stories.max_rows=null takes them all."
        )
    return Selection(drawn, held_out, counts, notes, stand_ins)


def _within_limits(stories: list[Group], settings: StoriesConfig) -> list[Group]:
    """The same rows for every seed, so that seeds share their cached states."""
    if settings.max_stories:
        stories = shuffled(stories, "max_stories\n", _name_of)[: settings.max_stories]
    if not settings.max_rows:
        return stories
    limited = []
    for rows in stories:
        at_random = shuffled(rows, "max_rows\n", lambda row: "\n".join(row.candidates))
        limited.append(at_random[: settings.max_rows])
    return limited


def _draw(groups: Sequence[Group], config: JobConfig) -> tuple[list[Group], list[Group]]:
    """`data.fraction` of the groups outside the partial model's fold, and the groups inside it."""
    held_out: list[Group] = []
    if config.partial.fold is not None:
        clusters = shuffled({group[0].cluster_key for group in groups}, "partial ")
        if len(clusters) < config.partial.folds:
            raise InputError(f"partial.folds={config.partial.folds} needs as many clusters of training examples.")
        in_fold = set(clusters[config.partial.fold :: config.partial.folds])
        held_out = [group for group in groups if group[0].cluster_key in in_fold]
        groups = [group for group in groups if group[0].cluster_key not in in_fold]
    return nested_share(groups, config.data.fraction, config.seed, _name_of), held_out


def _name_of(group: Group) -> str:
    """What a group's random draws follow from."""
    first = group[0]
    if not first.candidates:
        return first.cluster_key
    # A user's questions come with their clusters. They may share their context, or have none, so their ids name them.
    return first.id if first.cluster else "\n".join(first.texts)
