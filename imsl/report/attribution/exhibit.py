"""The exhibit of an attribution: what it shows over all the answers, and each context with its sentences shaded."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from imsl.report.attribution.weights import Attribution
from imsl.report.caveats import caveats
from imsl.report.comparison import given_name, model_name, named_texts, right_names
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Cell, Exhibit, Percent, Summary, Table
from imsl.report.explorer import packed
from imsl.report.statistics import Sample, estimate
from imsl.report.variants import LEFT_OUT, Variant
from imsl.report.wording import counted, percent_with_interval

FILE = "attribution.csv"
ABOUT_WEIGHTS = (
    "A sentence's weight is how much it adds to the log-odds of the model's own answer: 0.7 doubles the odds. "
    "The page shades each sentence by its weight, and underlines those that speak against the answer."
)


class Share(NamedTuple):
    """How many of some answers have a property."""

    title: str
    size: int
    figure: Estimate
    by_lot: float | None = None  # the share if a sentence were drawn at random


def attribution_exhibit(variant: Variant, split: str, found: Sequence[Attribution], left_out: Sequence[str]) -> Exhibit:
    """`variant` gave the answers, and `left_out` has a sentence for each reason why some have no attribution."""
    # With one sentence, there is nothing to put first.
    several = [own for own in found if len(own.sentences) > 1]
    on_one = _share("One sentence outweighs all others", several, [own.rests_on_one for own in several])
    on_answer = _first_holds_answer(several)

    sentences = []
    if on_answer:
        sentences.append(
            f"Where it answers rightly, the sentence that holds the answer has the highest weight in "
            f"{percent_with_interval(on_answer.figure)} of {counted(on_answer.size, 'case')}, where a sentence that "
            f"is drawn at random would hold it in {on_answer.by_lot:.1%}."
        )
    if on_one:
        sentences.append(
            f"One sentence outweighs all the others together in {percent_with_interval(on_one.figure)} of its "
            f"{counted(on_one.size, 'answer')} to contexts of several sentences."
        )
    else:
        sentences.append("Each context has only one sentence, so its weight is that of the whole context.")

    if found:  # a sentence can outweigh the others and still hardly matter
        highest = median(max(own.weights) for own in found)
        sentences.append(f"In the median, the highest weight of an answer's sentences is {highest:z.2f}.")
    unmoved = sum(max(own.weights) <= 0 for own in found)
    if unmoved:
        sentences.append(f"No sentence adds anything to {unmoved:,} of the {len(found):,} answers.")

    rows: list[list[Cell]] = []
    for share in filter(None, [on_answer, on_one]):
        rows.append([share.title, share.size, Percent.of(share.figure), share.by_lot and 100 * share.by_lot])
    caption = "Shares of the answers to contexts of several sentences, in percent, with their 95% intervals."
    table = Table.of(caption, ["Finding", "Answers", "Share", "At random"], rows)

    name = model_name(variant)
    data = variant.record["data"]["label"]
    return Exhibit(
        "attribution",
        "Attribution",
        f"Data: {data}. Split: {split}. Model: {name}. Attributed answers: {len(found):,}.",
        (table,) if rows else (),
        notes=(*(LEFT_OUT + sentence for sentence in left_out), *caveats([variant])),
        explorer=packed(view="shading", examples=[_card(own, variant) for own in found]),
        summary=Summary(
            f"On {data}, what do the answers of {name} rest on?", " ".join(sentences), background=ABOUT_WEIGHTS
        ),
        opens_explorer=True,
    )


def _first_holds_answer(found: Sequence[Attribution]) -> Share | None:
    """Of the right answers to open questions that stand in their passage. There, the truth is known."""
    right = [own for own in found if own.answer.correct and own.holding_answer]
    share = _share("The right answer's sentence weighs most", right, [o.first in o.holding_answer for o in right])
    return share and share._replace(by_lot=fmean(len(own.holding_answer) / len(own.sentences) for own in right))


def sentence_rows(variant: Variant, found: Sequence[Attribution]) -> list[dict[str, Any]]:
    """The rows of `FILE`, one for each sentence of each context."""
    rows = []
    for own in found:
        answer = own.answer
        about: dict[str, Any] = {"id": answer.id, "answer": given_name(answer, variant.classes)}
        about["correct"] = None if answer.label is None else answer.correct
        by_weight = sorted(range(len(own.weights)), key=own.weights.__getitem__, reverse=True)
        rank_of = {index: rank for rank, index in enumerate(by_weight, 1)}
        for index, (sentence, weight) in enumerate(zip(own.sentences, own.weights, strict=True)):
            row = {**about, "field": variant.fields[sentence.side], "sentence": index + 1}
            row |= {"weight": weight, "rank": rank_of[index]}
            if not answer.scores:
                row["holds_answer"] = index in own.holding_answer
            rows.append(row | {"text": own.text(sentence).strip()})
    return rows


def _share(title: str, found: Sequence[Attribution], has_property: Sequence[bool]) -> Share | None:
    if not found:
        return None
    ids = tuple(own.answer.id for own in found)
    clusters = tuple(own.answer.cluster for own in found)
    return Share(title, len(found), estimate(Sample(np.array([has_property], dtype=float), (0,), ids, clusters)))


def _card(own: Attribution, variant: Variant) -> dict[str, Any]:
    """What `shading.js` shows of one answer. A text is a list of pieces, each with its weight or with none."""
    answer = own.answer
    texts = []
    for side, (name, text) in enumerate(named_texts(answer.details["texts"], variant.fields).items()):
        pieces: list[tuple[str, float | None]] = []
        position = 0
        for sentence, weight in zip(own.sentences, own.weights, strict=True):
            if sentence.side == side:
                pieces += [(text[position : sentence.start], None), (own.text(sentence), round(weight, 3))]
                position = sentence.end
        pieces.append((text[position:], None))
        texts.append((name, [piece for piece in pieces if piece[0]]))
    return {
        "id": answer.id,
        "answer": given_name(answer, variant.classes),
        "right": right_names(answer, variant.classes),
        "isOpen": not answer.scores,
        "firstCandidate": len(variant.fields),
        "mark": "" if answer.label is None else "right" if answer.correct else "wrong",
        "texts": texts,
    }
