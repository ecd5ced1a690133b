"""What a reader must know beside a figure: inputs that were cut, unreadable replies, and rows that were trained on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from imsl.data.runs import Prediction, Run

# Fields of a prediction, which it has only where they are true.
CUT, UNREADABLE, TRAINED_ON, LEAKED = "cut", "unreadable", "trained_on", "leaked"
# Those that only open questions have.
NO_ANSWER = "no_answer"
NOT_IN_PASSAGE = "not_in_passage"
IN_WINDOWS = "in_windows"
ANSWER_CUT_OFF = "answer_cut_off"
MOST_NAMED = 5  # examples, for one doubt
EXAMPLES = "examples"
DOUBT = "Doubt: "  # the start of a note that goes wherever the figures go
PHRASES = {
    TRAINED_ON: "are in the training data, and are left out",
    LEAKED: "are in the training data, and count under the paper's protocol",
    CUT: "were cut to the model's length",
    UNREADABLE: "got a reply that could not be read, and count as wrong",
    NO_ANSWER: "have no accepted answer, and are not scored",
    NOT_IN_PASSAGE: "have an answer that is not in their passage, and are scored all the same",
    IN_WINDOWS: "are longer than the model can read at once, and were read in overlapping windows",
    ANSWER_CUT_OFF: "got an answer that the limit on its tokens cut off",
}
FLAGS = {
    TRAINED_ON: "trained on and not counted",
    LEAKED: "trained on",
    CUT: "cut",
    UNREADABLE: "unreadable",
    NO_ANSWER: "without an answer and not counted",
    NOT_IN_PASSAGE: "not in the passage",
    IN_WINDOWS: "read in windows",
    ANSWER_CUT_OFF: "cut off",
}

Counts = Mapping[str, int]  # of one predictions file: its `EXAMPLES`, and those with each doubt that occurs


def without_label_if_trained_on(prediction: Prediction) -> Prediction:
    """No figure counts a prediction that has no label."""
    if not prediction.details.get(TRAINED_ON):
        return prediction
    details = {name: value for name, value in prediction.details.items() if name != "answers"}
    return replace(prediction, label=None, details=details)


def doubts_about(prediction: Prediction) -> list[str]:
    """The kinds of doubt that it has."""
    kinds = [kind for kind in PHRASES if kind != UNREADABLE and prediction.details.get(kind)]
    # Not by the field `unreadable`, which the runs of earlier releases lack.
    if "reply" in prediction.details and prediction.prediction is None:
        kinds.append(UNREADABLE)
    return kinds


def count_doubts(predictions: Iterable[Prediction]) -> Counts:
    """Empty if there is no doubt."""
    counts: Counter[str] = Counter()
    total = 0
    for prediction in predictions:
        total += 1
        counts.update(doubts_about(prediction))
    return {EXAMPLES: total, **counts} if counts else {}


def count_by_file(predictions: Mapping[str, Iterable[Prediction]]) -> dict[str, Counts]:
    """The field `doubts` of run.json: the counts of each predictions file that has a doubt."""
    counted = {name: count_doubts(rows) for name, rows in predictions.items()}
    return {name: counts for name, counts in counted.items() if counts}


def first_doubted(predictions: Mapping[str, Iterable[Prediction]]) -> dict[str, dict[str, list[str]]]:
    """The field `doubted` of run.json: by intact split and kind of doubt, the `origin` of the first examples."""
    named: dict[str, dict[str, list[str]]] = {}
    for name, rows in predictions.items():
        if "." in name:  # a swap gives an example another's passage, and so another's doubts
            continue
        for prediction in rows:
            for kind in doubts_about(prediction) if "origin" in prediction.details else ():
                origins = named.setdefault(name, {}).setdefault(kind, [])
                if len(origins) < MOST_NAMED:
                    origins.append(prediction.details["origin"])
    return named


def flags_of(predictions_by_seed: Iterable[Iterable[Prediction]]) -> list[str]:
    """For a table's cell, such as `12 of 100 cut`. Of several seeds, the one with the most counts."""
    by_seed = [count_doubts(predictions) for predictions in predictions_by_seed]
    flags = []
    for kind, flag in FLAGS.items():
        worst = max(by_seed, key=lambda counts: counts.get(kind, 0), default={})
        if kind in worst:
            flags.append(f"{worst[kind]:,} of {worst[EXAMPLES]:,} {flag}")
    return flags


def doubts_of(runs: Iterable[Run], shown: str | None = None) -> list[str]:
    """A sentence for each kind of doubt, about the predictions file in which it is commonest.

    If a report shows only one such file, and that has the doubt too, the sentence is about the one that is `shown`.
    """
    runs = [run for run in runs if run.status == "finished"]
    files = [(name, counts) for run in runs for name, counts in _stored_counts(run).items()]
    files.sort(key=lambda file: (file[0] == "validation", len(file[0])))  # of equals, the one that tables report
    sentences = []
    for kind, phrase in PHRASES.items():
        affected = [(name, counts) for name, counts in files if kind in counts]
        reported = [(name, counts) for name, counts in affected if name != "validation"] or affected
        reported = [(name, counts) for name, counts in affected if name == shown] or reported
        named = _with_examples_named(runs, kind)
        if named:
            sentences += named
        elif reported:
            name, counts = max(reported, key=lambda file: file[1][kind] / file[1][EXAMPLES])
            sentences.append(f"{counts[kind]:,} of the {counts[EXAMPLES]:,} examples of {name} {phrase}.")
    # Those may be inputs of training alone, and they are all that the runs of earlier releases say about cutting.
    most_cut = max((run.record.get("truncated_inputs", 0) for run in runs), default=0)
    if most_cut and not any(CUT in counts for _, counts in files):
        sentences.append(f"{most_cut:,} of the job's inputs {PHRASES[CUT]}.")
    for run in runs:
        sentences += run.record.get("data", {}).get("doubts", ())
    return list(dict.fromkeys(sentences))


def _with_examples_named(runs: Sequence[Run], kind: str) -> list[str]:
    """A sentence for each split whose examples with that doubt the runs can name."""
    sentences = []
    for run in runs:
        for split, origins_by_kind in run.record.get("doubted", {}).items():
            origins = origins_by_kind.get(kind)
            if origins:
                counts = run.record["doubts"][split]
                sentence = f"{counts[kind]:,} of the {counts[EXAMPLES]:,} examples of {split} {PHRASES[kind]}"
                others = f"; and the others that are marked {kind} in the predictions" * (counts[kind] > len(origins))
                sentences.append(f"{sentence}: {_in_one_list(origins)}{others}.")
    return sentences


def _in_one_list(origins: Sequence[str]) -> str:
    """Such as "test.csv, line 4; line 9", which names a file only once."""
    first, *others = origins
    file = first.rpartition(", ")[0] + ", "
    return "; ".join([first, *(origin.removeprefix(file) for origin in others)])


def attributed(sentence: str, systems: Sequence[str], total: int) -> str:
    """A doubt as it is shown. It names the `systems` that it concerns, unless they are all `total` of them."""
    whose = "" if len(systems) == total else f" This concerns {'; '.join(systems)}."
    return DOUBT + sentence + whose


def _stored_counts(run: Run) -> Mapping[str, Counts]:
    if "doubts" in run.record:
        return run.record["doubts"]
    if "server" not in run.config:  # a run of an earlier release, whose predictions show only unreadable replies
        return {}
    return count_by_file({name: run.predictions(name) for name in run.prediction_names()})
