"""Each key that makes sense for a shape works on all of that shape's corpora, whoever wrote their reader."""

from itertools import chain

import pytest

from imsl import Corpus
from imsl.config.schema import JobConfig
from imsl.config.targets import import_target
from imsl.inputs.job_data import digest_of
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.overrides import merged
from imsl.readers.texts import read_texts
from imsl.systems.base import build_system
from imsl.training.repairs import Repair
from tests.tables import story_rows, write
from tests.user_files import choice_rows, text_rows

CHOICE = ["art", "stories", "choices"]
CLASSIFICATION = ["impli", "fnb", "flute", "pairs", "narratives", "texts", "magpie", "snli_revised", "plugin"]
WORDS = ("slept", "ran")
ROWS = {
    "stories": story_rows(40),
    "choices": choice_rows(40),
    "texts": text_rows(60),
    "pairs": [
        {"premise": f"On day {n} Jo [[hit the hay]].", "hypothesis": f"On day {n} Jo {WORDS[n % 2]}.", "label": n % 2}
        for n in range(60)
    ],
    "narratives": [
        {"narrative": f"It was day {n}. Jo [[hit the hay]].", "continuation": f"She {WORDS[n % 2]}.", "label": n % 2}
        for n in range(60)
    ],
}


def read_plugin():
    """A reader that knows nothing of folds or contrast files."""
    corpus = read_texts(ROWS["texts"])
    return Corpus(name="plugin", splits=corpus.splits, label_names=corpus.label_names)


class EveryOther(Repair):
    needs_partial_model = False

    def __call__(self, data):
        return data.examples[::2]


@pytest.fixture(scope="module", params=CHOICE + CLASSIFICATION)
def system_with(request, quick, tmp_path_factory):
    """`system_with(changes)` is the corpus's usual system, with those dotted keys changed."""
    name, folder = request.param, tmp_path_factory.mktemp("corpus")
    (folder / "data").mkdir()
    (folder / "data/plugin.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /shape: classification\n"
        f"data:\n  _target_: {__name__}.read_plugin\n"
    )
    path = [f"data.path={write(folder / 'rows.jsonl', ROWS[name])}"] if name in ROWS else []
    # These must be typeable, so the command is given them all.
    keys = ["data.folds=null", "data.fold=null", "data.contrast_path=null", "conditions=[]", "limit=null"]
    composer = Composer(Invocation(config_dirs=[str(folder)]), "train", lambda: False)
    config = JobConfig.of(composer.config(merged(quick(f"data={name}", *path), keys)))
    return lambda changes=(): build_system(config.replace(dict(changes)))


def headline(system):
    return system.data.evaluation[system.corpus.headline]


def test_folds(system_with):
    folds = [system_with({"data.folds": 3, "data.fold": fold}).data for fold in range(3)]
    assert len({(data.summary.fingerprint, repr(data.other_inputs)) for data in folds}) == 1  # so they are pooled

    held_out = [data.evaluation["test"] for data in folds]
    ids = [example.id for example in chain(*held_out)]
    assert len(ids) == len(set(ids)) and all(held_out)
    for data, examples in zip(folds, held_out, strict=True):
        assert set(map(digest_of, examples)).isdisjoint(map(digest_of, data.training_rows))


def test_conditions(system_with):
    field = system_with().corpus.field_names[0]
    names = [f"remove_{field}", f"shuffle_{field}", f"swap_{field}", "partial", "swap_1"]
    system = system_with({"conditions": names})
    intact = {example.id: example for example in headline(system)}
    for name in names:
        changed = system.data.evaluation[f"{system.corpus.headline}.{name}"]
        assert any(example.texts != intact[example.id].texts for example in changed), name
        assert all(example.label == intact[example.id].label for example in changed), name


def test_limit(system_with):
    assert len(headline(system_with({"limit": 1}))) == 1 < len(headline(system_with()))


def test_repairs(system_with):
    system = system_with({"repair": {"_target_": f"{__name__}.EveryOther"}})
    assert len(system.datamodule.encoded.train) == (len(system.data.training) + 1) // 2
    assert all(example.group for example in system.datamodule.training_examples)


def contrast_rows(corpus):
    """Two rows that differ in their context and their label alone."""
    rows = []
    for label, day in enumerate(("Monday", "Friday")):
        marked = f"On {day} Jo [[hit the hay]]."
        texts = (f"On {day} Jo left.", "Jo slept.") if len(corpus.field_names) == 2 else (marked,)
        if corpus.form.is_yes_or_no:
            texts = marked, f"On {day} Jo [[slept]]." if "hypothesis" in corpus.field_names else "She slept."
        row = dict(zip(corpus.field_names, texts, strict=True))
        if corpus.shape == "choice":
            rows.append(row | {"candidates": ["She was tired.", "She was bored."], "label": "AB"[label]})
        else:
            rows.append(row | {"label": corpus.label_names[label]})
    return rows


def test_contrast_sets(system_with, tmp_path):
    path = write(tmp_path / "contrast.jsonl", contrast_rows(system_with().corpus))
    first, second = system_with({"data.contrast_path": path}).data.evaluation["contrast"]
    assert first.cluster == second.cluster and (first.label, second.label) == (0, 1)


@pytest.mark.parametrize(
    "spellings", [("e", "n", "c"), ("Entails", "NEU", "contradictory"), ("entailment", "neutral", "contradiction")]
)
@pytest.mark.parametrize(
    ("reader", "columns", "labels"),
    [
        ("imsl.readers.texts.read_texts", ("text", "text2"), [1, 2, 0]),
        ("context_probe.readers.user.read_pairs", ("premise", "hypothesis"), [1, 0, 0]),
        ("context_probe.readers.user.read_narratives", ("narrative", "continuation"), [1, 0, 0]),
    ],
)
def test_spellings_of_labels(reader, columns, labels, spellings):
    rows = [dict(zip(columns, (f"It is {n}.", "So it is."), strict=True)) for n in range(3)]
    corpus = import_target(reader)([row | {"label": s} for row, s in zip(rows, spellings, strict=True)], split=False)
    assert [example.label for example in corpus.splits["test"]] == labels
