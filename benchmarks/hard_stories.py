"""`python -m benchmarks.hard_stories ART FOLDER`: a copy of ART's training stories on which to choose a recipe.

ART's dev set was filtered so that its hypotheses give little away, and its training stories were not. Held-out training
stories would therefore favour the recipe that learns the shortcut best. The copy's `dev` is made of held-out training
stories on which a bag of the hypotheses' words is right exactly half the time. ART's own dev and test are left out.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from imsl.abductive.art import read_art
from imsl.abductive.stories import StoryDealer
from imsl.data.examples import Example
from imsl.data.files import write_text
from imsl.data.runs import winner
from imsl.data.splits import shuffled
from imsl.data.tables.writing import write_rows
from imsl.diagnosis.bag_of_words import choose_by_words
from imsl.errors import InputError

HELD_OUT_SHARE = 0.2


def hard_rows(training: Sequence[Example], held_out: Sequence[Example], count: int) -> list[Example]:
    """One row from each of `count` held-out stories. The bag of words gets half of them wrong."""
    rows = shuffled(held_out, "hard stories ", lambda row: repr(row.all_texts))
    stories = StoryDealer("by_size", 0).groups_of(rows)
    outputs = choose_by_words(training, rows)
    is_solved = [winner(output["scores"]) == row.label for row, output in zip(rows, outputs, strict=True)]

    chosen: dict[str, Example] = {}
    for wanted in (False, True):  # the wrong ones are scarcer, so they have the first pick of the stories
        goal = len(chosen) + count // 2
        for story, row, solved in zip(stories, rows, is_solved, strict=True):
            if solved == wanted and len(chosen) < goal:
                chosen.setdefault(story, row)
        if len(chosen) < goal:
            raise InputError(f"There are too few held-out stories for {count:,} rows. Give a smaller --rows.")
    return list(chosen.values())


def write_split(rows: Sequence[Example], folder: Path, split: str) -> None:
    """In the layout of ART's official files."""
    records = []
    labels = []
    for row in rows:
        assert row.label is not None, "ART's reader keeps only labelled rows for training"
        first, second = row.candidates
        records.append({"story_id": row.id, **row.fields, "hyp1": first, "hyp2": second})
        labels.append(f"{row.label + 1}\n")
    write_rows(folder / f"{split}.jsonl", records)
    write_text(folder / f"{split}-labels.lst", "".join(labels))


def main(art: Path, folder: Path, count: int) -> None:
    if folder.exists():
        raise InputError(f"{folder} exists already. Name a new folder.")
    corpus = read_art(str(art), validation_share=HELD_OUT_SHARE)
    hard = hard_rows(corpus.train, corpus.splits["validation"], count)

    folder.mkdir(parents=True)
    write_split(corpus.train, folder, "train")
    write_split(hard, folder, "dev")
    print(f"Wrote {len(corpus.train):,} rows to train on and {len(hard):,} to choose on into {folder}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.hard_stories", description=__doc__)
    parser.add_argument("art", type=Path, help="a folder or an archive of ART")
    parser.add_argument("folder", type=Path, help="a new one, for the copy")
    parser.add_argument("--rows", type=int, default=1600, help="to choose on")
    options = parser.parse_args()
    try:
        main(options.art, options.folder, options.rows)
    except InputError as error:
        sys.exit(f"Error: {error}")
