"""Made-up corpora whose truth is known: the label follows a phrase, or a cue in its context, or both."""

import csv
import random

LABELS = ("cold", "warm")
# Each of these words is one token of the tiny tokenizer.
PHRASES = (("and", "was", "his"), ("her", "for", "with"))
CUES = (("on", "in", "at", "to"), ("of", "had", "it", "a"))
FILLER = ("the", "s", "b", "c", "f", "w", "p", "h", "d", "l", "m", "t", "n", "g")


def sentence(generator, phrase, cue):
    words = [*generator.choices(FILLER, k=5), cue]
    generator.shuffle(words)
    return f"x {' '.join(words)} [[{phrase}]]"


def rows(count, phrase_agrees, cue_agrees, seed):
    """The phrase and the cue each go with the label in that share of the rows."""
    generator, made = random.Random(seed), []
    for _ in range(count):
        label = generator.randrange(2)
        phrase, cue = (
            generator.choice(words[label if generator.random() < share else 1 - label])
            for words, share in ((PHRASES, phrase_agrees), (CUES, cue_agrees))
        )
        made.append({"text": sentence(generator, phrase, cue), "label": LABELS[label]})
    return made


def contrast_rows(count, seed=9):
    """Groups of two. A number after the phrase gives each its own partial input."""
    generator, made = random.Random(seed), []
    for number in range(count):
        phrase = generator.choice(PHRASES[number % 2])
        for label, cues in zip(LABELS, CUES, strict=True):
            text = sentence(generator, phrase, generator.choice(cues))
            made.append({"text": text, "idiom": f"{phrase} {number}", "label": label})
    return made


def as_choice(row, generator):
    """The context, and as candidates the phrase beside each label's word, in either order."""
    context, _, phrase = row["text"].removesuffix("]]").partition(" [[")
    options = [f"{row.get('idiom', phrase)} {word}" for word in ("y", "k")]
    right, (first, second) = options[LABELS.index(row["label"])], generator.sample(options, 2)
    return {"context": context, "candidate1": first, "candidate2": second, "label": "AB"[right == second]}


def write(path, made, shape="texts"):
    generator = random.Random(0)
    made = [as_choice(row, generator) for row in made] if shape == "choices" else made
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(made[0]))
        writer.writeheader()
        writer.writerows(made)
    return path


def corpus(folder, phrase_agrees, cue_agrees, shape="texts", contrast=True, size=600):
    """The overrides that name it."""
    for seed, (split, count) in enumerate({"train": size, "test": 300}.items()):
        write(folder / "data" / f"{split}.csv", rows(count, phrase_agrees, cue_agrees, seed), shape)
    own = [f"data.contrast_path={write(folder / 'contrast.csv', contrast_rows(60), shape)}"] if contrast else []
    return [f"data={shape}", f"data.path={folder / 'data'}", *own]
