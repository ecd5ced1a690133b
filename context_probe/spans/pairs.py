"""The spans of a pair: the idiom in one text, and the words that replace it in the other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from context_probe.spans.alignment import Alignment, Edit
from imsl.data.examples import NOT_FOUND, Example, Spans
from imsl.data.forms import PAIRS
from imsl.data.phrases.finding import Lexicon, Match, find_phrase
from imsl.data.phrases.words import words


def with_idiom_spans(example: Example, spans: Spans, method: str) -> Example:
    """Mark the idiom and, in a pair, the words that replace it."""
    side = example.idiom_side
    idiom_text, other_text = example.texts[side], example.texts[1 - side]
    other = Alignment(idiom_text, other_text).counterparts(spans) if example.form is PAIRS else ()
    return replace(example, spans=(other, spans) if side else (spans, other), span_method=method)


def locate_named(example: Example, language: str = "en") -> Example:
    """Mark the phrase that `example.idiom` names."""
    return with_idiom_spans(example, *find_phrase(example.idiom_text, example.idiom or "", language))


def locate_unnamed(pairs: Sequence[Example], lexicon: Lexicon) -> list[Example]:
    """Mark, and name where the lexicon can, the phrase that the other text of each pair replaces.

    The edit alone clips an idiom, and does so differently for each label. So the span is the listed idiom that the
    edit falls on or, failing that, all that is edited at that place in the pairs that share the sentence.
    """
    siblings = defaultdict(list)
    for index, pair in enumerate(pairs):
        siblings[pair.cluster or pair.idiom_text].append(index)
    located = list(pairs)
    for indices in siblings.values():
        for index, pair in zip(indices, _locate_siblings([pairs[i] for i in indices], lexicon), strict=True):
            located[index] = pair
    return located


def _locate_siblings(pairs: Sequence[Example], lexicon: Lexicon) -> Iterator[Example]:
    alignments = [Alignment(pair.idiom_text, pair.texts[1 - pair.idiom_side]) for pair in pairs]
    listed = {keys: lexicon.matches(keys) for keys in {words(pair.idiom_text).keys for pair in pairs}}
    places: dict[tuple[str, ...], set[tuple[int, int]]] = defaultdict(set)
    for alignment in alignments:
        if alignment.edits:
            places[alignment.words.keys].add(_main_edit(alignment)[:2])

    for pair, alignment in zip(pairs, alignments, strict=True):
        keys, idiom = alignment.words.keys, pair.idiom
        if not alignment.edits or not keys:
            yield replace(pair, spans=((), ()), span_method=NOT_FOUND)
            continue
        if match := _best_match(listed[keys], alignment.edits):
            first, stop, idiom, method = match.first, match.stop, match.phrase, "lexicon"
        else:
            edit = _main_edit(alignment)
            near = [place for place in places[keys] if edit.touches(*place)]
            first, stop = min(place[0] for place in near), max(place[1] for place in near)
            method = "alignment" if (first, stop) == edit[:2] else "siblings"
            if first == stop:  # words were only added: take their neighbours
                first, stop = max(0, first - 1), min(len(keys), stop + 1)
        own, counterpart = (alignment.words.span(first, stop),), alignment.counterpart(first, stop)
        other = (counterpart,) if counterpart else ()
        yield replace(pair, spans=(other, own) if pair.idiom_side else (own, other), idiom=idiom, span_method=method)


def _main_edit(alignment: Alignment) -> Edit:
    """The largest edit that puts words in the place of others; a bare addition or omission comes second."""
    return max(
        alignment.edits,
        key=lambda edit: (edit.stop > edit.first and edit.other_stop > edit.other_first, edit.stop - edit.first),
    )


def _best_match(matches: Sequence[Match], edits: Sequence[Edit]) -> Match | None:
    def merit(match: Match) -> tuple[int, int, int]:
        edited = sum(max(0, min(match.stop, edit.stop) - max(match.first, edit.first)) for edit in edits)
        return match.size + edited - 2 * match.cost, match.size, match.first - match.stop

    def is_edited(match: Match) -> bool:
        return any(e.touches(match.first, match.stop) if e.first == e.stop else _cuts(e, match) for e in edits)

    # Two common words with others between them are too often there by chance.
    return max((match for match in matches if match.cost <= match.size and is_edited(match)), key=merit, default=None)


def _cuts(edit: Edit, match: Match) -> bool:
    return edit.first < match.stop and match.first < edit.stop
