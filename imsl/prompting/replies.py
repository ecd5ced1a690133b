"""Reading which option a reply in words gives.

The model's thinking and all markup are set aside. Then the first of these rules that applies decides.

1. A reply that is nothing but an option gives it. No other reply that was cut off gives any.
2. The last announcement, such as "The answer is B", gives its option.
3. An option alone on the first or the last line is the answer, unless another option has a line to itself too.
4. An option that opens the reply, as in "B. It is warm", is the answer, unless the reply goes on to list others.
5. A reply that names only one option gives it, unless it holds a word of doubt.

Any other reply is unreadable: a guess would put the reader's mistakes into the model's score.
"""

from collections.abc import Sequence

import regex

from imsl.prompting.mentions import AFTER_LETTER, Mention, Options, blanked, without_markup

_ANSWER_MARKUP = regex.compile(r"(?:\\boxed|<answer>)\s*")
_ANNOUNCEMENT = regex.compile(
    r"\b(?:answer|(?:best|correct|right|likely|plausible) (?:option|choice))(?: is\b:?| would be\b:?| ?:)"
    r"|\bI (?:would )?(?:pick|choose|select)\b:?",
    regex.IGNORECASE,
)
_DOUBT = regex.compile(
    r"\b(?:no|non|not|neither|cannot|unlikely|implausible|wrong|incorrect|if|whether)\b|n['’]t\b", regex.IGNORECASE
)
# What may stand before an option that opens a line or an announcement, as in "- (B)" and "Option B".
_BEFORE_OPTION = regex.compile(r"\W*(?:(?:option|choice|letter)\W+)?", regex.IGNORECASE)
# What follows an option that is given as the answer, and is not the subject of a sentence such as "A is wrong".
_AFTER_ANSWER = regex.compile(r"(?m) ?(?:$|[.,;:!()\]。，–—-]|because\b|is (?:the )?(?:best|correct|right)\b)")
# What stands between two options that are both offered, as in "A or B" and "(A), (B)".
_HEDGE = regex.compile(r"[ ().,]*(?:[,/&]|or|and)(?: maybe| perhaps| possibly)?(?: option)?[ (]*", regex.IGNORECASE)
_SENTENCE_END = regex.compile(r"[.!?](?: |$)")
_CLAUSE_END = regex.compile(r"[.,;:!?]")


def read_reply(reply: str, options: Sequence[str], lettered: bool, is_cut_off: bool = False) -> int | None:
    """The place of the one option that the reply gives, by its letter or its text, or None if it is unreadable."""
    listed = Options(options, lettered)
    text = without_thinking(reply).replace("</answer>", "\n")
    text = without_markup(_ANSWER_MARKUP.sub("\nAnswer: ", text))

    if whole := _lone_mention(text, listed):
        return None if is_cut_off and _may_go_on(whole, listed) else whole.place
    if is_cut_off:
        return None
    if announced := _last_announced(text, listed):
        return _read_announced(announced, listed)
    return _read_unannounced(text, listed)


def without_thinking(reply: str) -> str:
    """A chat template may have opened the block of thinking, and a limit may have kept it from being closed."""
    after_thinking = reply.rpartition("</think>")[2]
    return after_thinking.partition("<think>")[0]


def _lone_mention(text: str, options: Options) -> Mention | None:
    """The mention that a text consists of, but for punctuation."""
    mentions = options.mentions(text)
    if len(mentions) != 1:
        return None
    (mention,) = mentions
    is_followed = regex.search(r"[\w?]", text[mention.end :])
    return mention if _opens(mention, text) and not is_followed else None


def _may_go_on(mention: Mention, options: Options) -> bool:
    """Could a reply that was cut off after this mention have been the start of a list, or of a longer option?"""
    if mention.by_letter:
        return mention.by_text
    if mention.place is None:
        return True
    start = options.texts[mention.place].casefold()
    return sum(text.casefold().startswith(start) for text in set(options.texts)) > 1


def _last_announced(text: str, options: Options) -> str | None:
    """All that follows the last announcement which names an option. "I don't think the answer is A" is none."""
    own_words = blanked(text, options.mentions(text))
    for announcement in reversed(list(_ANNOUNCEMENT.finditer(own_words))):
        line_before = own_words[: announcement.start()].rpartition("\n")[2]
        clause_before = _CLAUSE_END.split(line_before)[-1]
        announced = text[announcement.end() :].lstrip(" ")
        if not _DOUBT.search(clause_before) and options.mentions(_first_sentence(announced, options)):
            return announced
    return None


def _read_announced(announced: str, options: Options) -> int | None:
    if announced.startswith("\n"):  # "Answer:" as a heading may stand above a discussion of every option
        return _read_unannounced(announced.strip(), options)
    mentions = options.mentions(announced)
    if mentions and _opens(mentions[0], announced):
        return None if _is_hedged(mentions, announced) else mentions[0].place
    return _only_option_named(_first_sentence(announced, options), options)


def _read_unannounced(text: str, options: Options) -> int | None:
    for rule in (_option_on_its_own_line, _opening_option, _only_option_named):
        if (place := rule(text, options)) is not None:
            return place
    return None


def _option_on_its_own_line(text: str, options: Options) -> int | None:
    by_line = [_lone_mention(line, options) for line in text.split("\n")]
    places = {mention.place for mention in by_line if mention}
    is_at_an_end = by_line[0] or by_line[-1]
    return places.pop() if is_at_an_end and len(places) == 1 else None


def _opening_option(text: str, options: Options) -> int | None:
    mentions = options.mentions(text)
    if not mentions or not _opens(mentions[0], text):
        return None
    first = mentions[0]
    if not _AFTER_ANSWER.match(text, first.end) or _is_hedged(mentions, text):
        return None
    others = [mention for mention in mentions if mention.place not in (first.place, None)]
    return None if any(_is_item_of_a_list(other, text) for other in others) else first.place


def _only_option_named(text: str, options: Options) -> int | None:
    mentions = options.mentions(text)
    places = {mention.place for mention in mentions}
    if len(places) != 1 or _DOUBT.search(blanked(text, mentions)):
        return None
    return places.pop()


def _first_sentence(text: str, options: Options) -> str:
    line = text.lstrip().partition("\n")[0]
    end = _SENTENCE_END.search(blanked(line, options.mentions(line)))
    return line[: end.start()] if end else line


def _opens(mention: Mention, text: str) -> bool:
    return bool(_BEFORE_OPTION.fullmatch(text, 0, mention.start))


def _is_item_of_a_list(mention: Mention, text: str) -> bool:
    line_start = text.rfind("\n", 0, mention.start) + 1
    opens_its_line = _BEFORE_OPTION.fullmatch(text, line_start, mention.start)
    return bool(opens_its_line) or (mention.by_letter and mention.by_text)


def _is_hedged(mentions: Sequence[Mention], text: str) -> bool:
    """Does another option come with the first, as in "A or B", or in a letter with another option's text?"""
    if len(mentions) < 2 or mentions[1].place in (mentions[0].place, None):
        return False
    first, second = mentions[:2]
    between = text[first.end : second.start]
    if _HEDGE.fullmatch(between):
        return True
    return bool(second.by_text and AFTER_LETTER.fullmatch(between) and _AFTER_ANSWER.match(text, second.end))
