"""Run folders on the embedded corpora, whose answers a test chooses."""

from functools import cache

import yaml

from context_probe.analysis import describe
from imsl.conditions.condition import Condition
from imsl.data.files import fingerprint, write_json, write_text
from imsl.data.runs import Prediction, Run, write_predictions
from tests.context_probe.corpora import READERS, seen_in_training, study_conditions

SYSTEMS = ("bart", "bart_iekg", "bart_mnli", "bart_mnli_iekg", "mistral", "mistral_ft", "pier")


@cache
def demo(data, protocol="paper"):
    corpus = READERS[data](protocol=protocol, source="demo")
    return corpus, describe(corpus)


@cache
def _perturbed(data, protocol, name):
    corpus, condition = demo(data, protocol)[0], Condition.parse(name, protocol)
    return [condition.apply(example, 0) for example in corpus.splits[corpus.headline]]


def right_unless(**wrong):
    """Answers that are wrong for the first so many examples of a condition."""
    return lambda condition, index, example: example.label if index >= wrong.get(condition, 0) else 1 - example.label


def write_run(
    root,
    system="bart",
    data="impli",
    answer=None,
    *,
    seed=42,
    protocol="paper",
    scale="demo",
    trained="none",
    conditions=None,
    status="finished",
    facts=None,
    **more_config,
):
    """`answer(condition, index, example)` gives a class, or None to leave the example out."""
    corpus, description = demo(data, protocol)
    config = {
        "study": "context",
        "system": system,
        "scale": scale,
        "data": {"name": data, "protocol": protocol, "fraction": 1.0},
        "perturbation": {"name": trained},
        "idiom": "kept",
        "backbone": {"name": "tiny-bart"},
        "optimizer": {"lr": 3e-5, "weight_decay": 0.01},
        "batch": {"size": 16},
        "trainer": {"max_epochs": 0 if system == "mistral" else 2},
        **more_config,
    }
    variant = fingerprint(config)
    folder = root / f"{system}-{variant[:6]}-seed{seed}"
    write_text(folder / "config.yaml", yaml.safe_dump({**config, "seed": seed}))
    (folder / "predictions").mkdir(exist_ok=True)
    # Both protocols get one fingerprint, as they do when they read the same examples.
    summary = {"fingerprint": fingerprint(data), "source": "demo", "label": data, "counts": corpus.counts, "notes": []}
    record = {"format_version": 1, "status": status, "variant": variant, "data": summary}
    if status == "finished":
        seen = seen_in_training(corpus.splits[corpus.headline], corpus.splits["train"])
        for name in conditions or [condition.name for condition in study_conditions(corpus.form)]:
            examples = [(index, e) for index, e in enumerate(_perturbed(data, protocol, name)) if e]
            answers = [(e, (answer or right_unless())(name, index, e)) for index, e in examples]
            predictions = [_prediction(e, found, seen[e.id]) for e, found in answers if found is not None]
            write_predictions(folder, corpus.headline + f".{name}" * (name != "none"), predictions)
        write_json(folder / "corpus.json", description | (facts or {}))
    write_json(folder / "run.json", record | ({"error": "out of memory"} if status == "failed" else {}))
    return Run.open(folder)


def _prediction(example, answer, seen):
    details = {key: getattr(example, key) for key in ("subset", "cluster", "idiom", "span_method", "texts", "spans")}
    details |= {"seen_sentence": seen[0], "seen_idiom": seen[1]}
    return Prediction(example.id, (1.0 - answer, float(answer)), answer, example.label, details)


def write_whole_study(root, answer_of=lambda *_: None, seeds=(42,)):
    jobs = [(system, data, "none") for data in READERS for system in SYSTEMS if data != "fnb" or "mnli" not in system]
    jobs += [("mistral_lora", "impli", "none"), ("bart", "impli", "remove"), ("bart", "impli", "shuffle")]
    return [
        write_run(root, system, data, answer_of(system, trained, seed), trained=trained, seed=seed)
        for system, data, trained in jobs
        for seed in seeds
    ]
