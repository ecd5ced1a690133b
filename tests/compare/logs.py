"""Small logs as lm-evaluation-harness writes them, and tables of predictions."""

import json

import pandas

TIME, LATER = "2026-01-05T10-00-00.000001", "2026-01-06T10-00-00.000001"
CANDIDATES = ("no", "yes, quite surely")


def choice_line(number, is_right, is_right_by_characters=None):
    """A document with two candidates. The second is the right one in every other document."""
    label = number % 2
    plain = label if is_right else 1 - label
    if is_right_by_characters is None:
        is_right_by_characters = is_right
    by_characters = label if is_right_by_characters else 1 - label
    # A long candidate can win by characters and lose plainly, and never the other way round.
    scores = {(0, 0): (-1, -90), (1, 1): (-9, -1), (0, 1): (-4, -5)}[plain, by_characters]
    question = f"Is {number} odd?"
    return {
        "doc_id": number,
        "doc": {"question": question, "meta": {"size": "small" if number < 10 else "large"}},
        "target": str(label),
        "arguments": {f"gen_args_{n}": {"arg_0": question, "arg_1": f" {text}"} for n, text in enumerate(CANDIDATES)},
        "filtered_resps": [[str(score), "False"] for score in scores],
        "filter": "none",
        "metrics": ["acc", "acc_norm"],
        "acc": float(is_right),
        "acc_norm": float(is_right_by_characters),
    }


def choice_lines(right, count=40):
    """The first `right` of them are answered correctly."""
    return [choice_line(number, number < right) for number in range(count)]


def generated_lines(right, filter_name="none", count=20):
    lines = []
    for number in range(count):
        reply = str(number) if number < right else "[invalid]"
        line = {"doc_id": number, "doc": {"question": f"Say {number}."}, "target": str(number)}
        line |= {"filtered_resps": [reply], "filter": filter_name, "metrics": ["exact_match", "bleu"]}
        lines.append(line | {"exact_match": float(number < right), "bleu": [str(number), reply]})
    return lines


def write_log(root, model, lines, task="odd", time=TIME, **results):
    """Returns the file of samples. `results` are further keys of the file of results."""
    folder = root / model.replace("/", "__")
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"samples_{task}_{time}.jsonl"
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))

    results_file = folder / f"results_{time}.json"
    stored = json.loads(results_file.read_text()) if results_file.exists() else {"n-samples": {}}
    stored["n-samples"][task] = {"effective": len({line["doc_id"] for line in lines})}
    results_file.write_text(json.dumps(stored | {"model_name": model} | results, indent=2))
    return file


def marks(right, count=40, **columns):
    """A table of id and correct, whose first `right` rows are."""
    return pandas.DataFrame({"id": range(count), "correct": [n < right for n in range(count)], **columns})


def answers(labels, predictions, **columns):
    """A table of id, label and prediction."""
    table = {"id": range(len(labels)), "label": list(labels), "prediction": list(predictions)}
    return pandas.DataFrame(table | columns)
