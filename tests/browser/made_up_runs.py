"""Run folders of a classifier of idioms that was never trained: its answers are drawn by lot."""

import random

import yaml

from imsl.data.files import fingerprint, write_json, write_text
from imsl.data.runs import DATA_MAP, HELD_OUT_FOLD, Prediction, Run, write_predictions

CLASSES = ("figurative", "literal")
PHRASES = ("broke the ice", "spilled the beans", "hit the roof", "kicked the bucket")
CONTEXTS = (
    ("The new colleague’s joke at the long and awkward meeting", "After weeks of silence about the merger, she"),
    ("On the frozen lake, the fisherman’s heavy boot", "Out in the yard behind the old farm, the goat"),
)
SIZES = {"test": 80, "contrast": 64, "contrast_dev": 64}


def write_run(root, skill, seed=0, label="idioms.csv", repair=None, condition=None, conditions=()):
    """The model is right in the share `skill` of the intact examples, and guesses under any condition."""
    config = {
        "study": "texts",
        "system": "classifier",
        "scale": "small",
        "backbone": {"name": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
        "data": {"name": "texts", "fraction": 1.0},
        "perturbation": {"name": condition or "none"},
        "repair": repair and {"name": repair},
    }
    variant = fingerprint([config, label])
    folder = root / f"{variant[:6]}-seed{seed}"
    write_text(folder / "config.yaml", yaml.safe_dump({**config, "seed": seed}))
    (folder / "predictions").mkdir()

    lot = random.Random(f"{variant} {seed}")
    for split, size in SIZES.items():
        write_predictions(folder, split, [_prediction(split, n, None, skill, lot) for n in range(size)])
    for name in conditions:
        write_predictions(
            folder, f"test.{name}", [_prediction("test", n, name, 0.5, lot) for n in range(SIZES["test"])]
        )
    write_predictions(folder, HELD_OUT_FOLD, [_prediction("train", n, "partial", 0.7, lot) for n in range(20)])
    write_json(folder / DATA_MAP, {"steps": [1, 2, 3], "examples": [_mapped(n, lot) for n in range(20)]})

    data = {
        "label": label,
        "source": "real",
        "fingerprint": fingerprint(label),
        "counts": SIZES,
        "notes": ["3 of the test examples are left out under partial. `imsl preview` shows them."],
        "fields": ["text"],
        "classes": CLASSES,
        "condition": condition,
        "partial_input": "the phrase",
        "default_class": None,
    }
    record = {"format_version": 1, "status": "finished", "variant": variant, "data": data, "training": {"steps": 3}}
    write_json(folder / "run.json", record)
    return Run.open(folder)


def _prediction(split, number, condition, skill, lot):
    label = number % 2
    phrase = PHRASES[number // 2 % len(PHRASES)]
    side = 1 - label if condition else label
    context = "" if condition == "partial" else f"{CONTEXTS[side][number // 2 % 2]} "
    ending = "" if condition == "partial" else f" on day {number}."

    answer = label if lot.random() < skill else 1 - label
    confidence = lot.uniform(0.55, 0.99)
    scores = (1 - confidence, confidence) if answer else (confidence, 1 - confidence)
    details = {
        "cluster": f"{split} {number if split == 'test' else number // 2}",
        "texts": [context + phrase + ending],
        "spans": [[[len(context), len(context) + len(phrase)]]],
        "subset": CLASSES[label],
        "idiom": phrase,
    }
    return Prediction(f"{split}-{number}", scores, answer, label, details)


def _mapped(number, lot):
    text = f"{CONTEXTS[number % 2][0]} {PHRASES[0]}."
    probabilities = [lot.random() for _ in range(3)]
    key = f"train-{number}"
    return {"id": key, "key": key, "answers": [0], "texts": [text], "probabilities": probabilities}
