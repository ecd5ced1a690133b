"""Writes the made-up files that the manual's commands read, into the current folder.

They come from templates, so they show how a command works and say nothing about any model.
"""

import csv
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

Row = Mapping[str, object]

PEOPLE = ["Ann", "Ben", "Cleo", "Dan", "Eva", "Finn", "Gus", "Hana", "Ivo", "Jo", "Kim", "Leo", "Mia", "Ned", "Ola"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
THINGS = ["key", "book", "coin", "scarf", "letter", "ticket", "pencil", "torch", "map", "spoon"]
CONTAINERS = ["drawer", "basket", "box", "bag", "cupboard", "suitcase"]
PLACES = {
    "literal": ["barn", "garden", "kitchen", "garage", "workshop", "yard", "harbour", "forest", "attic", "cellar"],
    "figurative": ["meeting", "debate", "election", "interview", "trial", "merger", "lecture", "audit", "vote"],
}
IDIOMS_BY_USUAL_LABEL = {
    "literal": [
        "hit the wall",
        "crossed the line",
        "drew the line",
        "cleared the air",
        "hit the brakes",
        "opened the door",
        "turned the page",
        "planted a seed",
        "dug a hole",
        "dropped the ball",
    ],
    "figurative": [
        "broke the ice",
        "spilled the beans",
        "played with fire",
        "rocked the boat",
        "pulled the plug",
        "took the cake",
        "threw in the towel",
        "cut corners",
        "passed the torch",
        "raised the bar",
    ],
}
OTHER_LABEL = {"literal": "figurative", "figurative": "literal"}


def sentence_with(idiom: str, kind_of_place: str, lot: random.Random) -> str:
    """A sentence whose place is the only clue to how the idiom is used."""
    return f"On {lot.choice(DAYS)}, at the {lot.choice(PLACES[kind_of_place])}, {lot.choice(PEOPLE)} [[{idiom}]]."


def idiom_row(lot: random.Random) -> Row:
    """A row with the flaw of many real corpora: the idiom alone is a better guide to the label than its context."""
    usual_label = lot.choice(list(IDIOMS_BY_USUAL_LABEL))
    idiom = lot.choice(IDIOMS_BY_USUAL_LABEL[usual_label])
    label = usual_label if lot.random() < 0.93 else OTHER_LABEL[usual_label]
    kind_of_place = label if lot.random() < 0.85 else OTHER_LABEL[label]
    return {"text": sentence_with(idiom, kind_of_place, lot), "label": label}


def contrast_rows(lot: random.Random) -> list[Row]:
    """Each idiom once with either label, so that only the context can tell the two apart."""
    idioms = [idiom for group in IDIOMS_BY_USUAL_LABEL.values() for idiom in group]
    return [{"text": sentence_with(idiom, label, lot), "label": label} for idiom in idioms for label in PLACES]


def scene(lot: random.Random) -> tuple[str, str, list[str]]:
    """Two sentences, one thing that they mention, and four containers, of which the first holds that thing."""
    things, containers = lot.sample(THINGS, 2), lot.sample(CONTAINERS, 4)
    sentences = [f"{lot.choice(PEOPLE)} put the {things[n]} in the {containers[n]}." for n in range(2)]
    lot.shuffle(sentences)
    return " ".join(sentences), things[0], containers


def question_row(lot: random.Random) -> Row:
    context, thing, containers = scene(lot)
    shuffled = lot.sample(containers, 4)
    candidates = {letter: f"In the {container}." for letter, container in zip("ABCD", shuffled, strict=True)}
    answer = "ABCD"[shuffled.index(containers[0])]
    return {"context": context, "question": f"Where is the {thing}?", **candidates, "answer": answer}


def inference_row(lot: random.Random) -> Row:
    premise, thing, containers = scene(lot)
    label = lot.choice(["entailment", "contradiction"])
    container = containers[0] if label == "entailment" else lot.choice(containers[1:])
    return {"premise": premise, "hypothesis": f"The {thing} is in the {container}.", "label": label}


def passage_row(lot: random.Random) -> Row:
    town = lot.choice(PEOPLE) + lot.choice(["ford", "bury", "wick", "ton"])
    year = lot.randrange(1850, 2000)
    passage = f"The bridge at {town} is {lot.randrange(20, 900)} metres long. It was opened in {year}."
    return {"context": passage, "question": f"When was the bridge at {town} opened?", "answer": year}


def prediction_rows(accuracy: float, lot: random.Random) -> list[Row]:
    """The answers of an imagined classifier to 400 reviews."""
    classes = ["negative", "positive"]
    rows: list[Row] = []
    for number in range(400):
        label = number % 2
        prediction = label if lot.random() < accuracy else 1 - label
        genre = "film" if number < 200 else "book"
        rows.append({"id": number, "label": classes[label], "prediction": classes[prediction], "genre": genre})
    return rows


def write(name: str, rows: Sequence[Row]) -> None:
    """Writes a CSV file, unless there is one of that name already, which may be the reader's own."""
    if Path(name).exists():
        print(f"Kept your {name}.")
        return
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    print(f"Wrote {name}.")


def main() -> None:
    lot = random.Random(0)
    write("idioms.csv", [idiom_row(lot) for _ in range(1000)])
    write("contrast.csv", contrast_rows(lot))
    write("questions.csv", [question_row(lot) for _ in range(100)])
    write("new-questions.csv", [question_row(lot) for _ in range(5)])
    write("nli.csv", [inference_row(lot) for _ in range(400)])
    write("passages.csv", [passage_row(lot) for _ in range(30)])
    write("theirs.csv", prediction_rows(0.75, lot))
    write("ours.csv", prediction_rows(0.85, lot))


if __name__ == "__main__":
    main()
