"""Made-up choices and texts whose labels follow from one field, so that a test knows what a model can learn."""

import random

COLOURS = ("red", "green", "blue", "black", "white")
THINGS = ("car", "house", "dog", "book", "ball", "door", "cake", "boat")


def choice_rows(count=40, seed=0):
    """Two to four candidates. The right one names the context's colour."""
    chance, rows = random.Random(seed), []
    for number in range(count):
        colours, thing = chance.sample(COLOURS, 2 + number % 3), chance.choice(THINGS)
        label = chance.randrange(len(colours))
        context = f"On day {number} Zoë's {thing} was {colours[label]}."
        rows.append({"context": context, "choices": [f"It is {colour}." for colour in colours], "label": label})
    return rows


def in_columns(rows, stem="option"):
    return [
        {key: value for key, value in row.items() if key != "choices"}
        | {f"{stem}{n}": row["choices"][n - 1] if n <= len(row["choices"]) else "" for n in range(1, 5)}
        for row in rows
    ]


def text_rows(count=45, seed=0):
    """The premise's colour gives the class, and the hypothesis says nothing."""
    chance, classes = random.Random(seed), ("entailment", "neutral", "contradiction")
    return [
        {
            "premise": f"On day {number} the {chance.choice(THINGS)} was {COLOURS[number % 3]}.",
            "hypothesis": f"She saw a {chance.choice(THINGS)}.",
            "label": classes[number % 3],
        }
        for number in range(count)
    ]


def as_squad(rows):
    """Rows of open questions in SQuAD's nested form, with a paragraph for each."""
    paragraphs = []
    for row in rows:
        answers = [{"text": row["answer"], "answer_start": row["context"].find(row["answer"])}]
        question = {"id": row["id"], "question": row["question"], "answers": answers}
        paragraphs.append({"context": row["context"], "qas": [question]})
    return {"version": "1.1", "data": [{"title": "Marbles", "paragraphs": paragraphs}]}
