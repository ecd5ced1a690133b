import json

import pytest

from context_probe.spans.alignment import trim_shared_words
from context_probe.spans.overrides import apply_overrides
from context_probe.spans.pairs import locate_named, locate_unnamed
from imsl.data.phrases.finding import Lexicon, find_phrase
from imsl.data.phrases.tags import read_tags
from imsl.errors import InputError
from tests.context_probe.marked import bracketed, example, pair, shown


def plain(marked):
    return marked.replace("[", "").replace("]", "")


@pytest.mark.parametrize(
    ("phrase", "marked", "method"),
    [
        ("on ice", "[On ice], and still [on  ice].", "exact"),
        ("break the ice", "Ana [broke the ice].", "inflected"),
        ("sit on the fence", "He was [sitting on the fence]!", "inflected"),
        ("pull someone's leg", "Stop [pulling the old man's leg].", "inflected"),
        ("hold one's horses", "They [held their horses].", "inflected"),
        ("be all ears", "We[’re all ears].", "inflected"),
        ("keep in check", "She [kept her temper in check] today.", "discontinuous"),
        ("cut a rug", "We [cut a rugby] shirt.", "approximate"),
        ("on ice", "The nice icon.", "not_found"),
        ("...", "Wait...", "not_found"),
        ("画蛇添足", "你这是[画蛇添足]了。", "exact"),
        ("猫の手", "今は[猫の手]も借りたい。", "exact"),
        ("бить баклуши", "Хватит [БИТЬ баклуши]!", "exact"),
        ("नौ दो ग्यारह", "चोर [नौ दो ग्यारह] हो गया।", "exact"),
        ("auf die Straße", "İİ geht [auf die STRASSE].", "exact"),
    ],
)
def test_a_phrase_is_found_by_the_strictest_method(phrase, marked, method):
    found = find_phrase(plain(marked), phrase)
    assert (bracketed(plain(marked), found.spans), found.method) == (marked, method)


def test_lemmas_follow_the_language():
    assert find_phrase("Er verlor den Faden.", "verlieren den Faden", "de") == (((3, 19),), "inflected")


@pytest.mark.parametrize(
    ("tagged", "marked", "method"),
    [
        ("It is <b>old hat</b>.", "It is [old hat].", "tags"),
        ("Two <b>old hat</b>s.", "Two [old hats].", "tags_adjusted"),
        ("It is b> old hat</b>.", "It is [old hat].", "tags"),
        ("It is <B><b>old hat</b></b>.", "It is [old hat].", "tags"),
        ("It is <b>old hat.", "It is [old hat].", "exact"),
        ("<b>Old hat</b> is <b>old hat</b>", "[Old hat] is [old hat]", "tags"),
        ("So. < br/ > A crab> is <b>old hat</b>", "So. A crab> is [old hat]", "tags"),
        ("Nothing <b></b>here.", "Nothing here.", "not_found"),
    ],
)
def test_tags_mark_whole_words_and_vanish(tagged, marked, method):
    text, found = read_tags(tagged, "old hat")
    assert (bracketed(text, found.spans), found.method) == (marked, method)


@pytest.mark.parametrize(
    "marked",
    [
        ("It is out of the [woods] now", "it is out of the [house] now"),
        ("He lost [face .]", "He lost [money.]"),
        ("We sing [for our supper .]", "We sing [.]"),
        ("She kept [her cool]", "She kept [calm]"),
        ("Go [for broke]", "Go [for]"),
    ],
)
def test_the_authors_rule_trims_space_separated_words(marked):
    texts = tuple(map(plain, marked))
    assert tuple(map(bracketed, texts, trim_shared_words(*texts))) == marked


@pytest.mark.parametrize(
    "marked",
    [
        ("We are [out of the woods] now .", "We are [out of the house] now."),
        ("We [sang for our supper] .", "We [sang] ."),
        ("She [hit the sack] early", "She [hit the big sack] early"),
        ("They [hit the sack] at ten.", "It was a long day for all. They [slept] at ten."),
        ("I [hit the sack] and did not wake for hours on end", "I [lay down] and did not wake for hours"),
        ("Come [hell or high water] we go", "Come, [whatever happens], we go"),
    ],
)
def test_a_listed_idiom_is_marked_whole(marked):
    lexicon = Lexicon(["out of the woods", "sing for your supper", "hit the sack", "hell or high water"])
    [located] = locate_unnamed([pair(*map(plain, marked))], lexicon)
    assert (shown(located), located.span_method) == (marked, "lexicon")


def test_siblings_widen_an_idiom_that_is_not_listed():
    pairs = [pair("He flew the coop today", other) for other in ("He flew the kite today", "He left today")]
    located = locate_unnamed(pairs, Lexicon([]))
    assert shown(located[0]) == ("He [flew the coop] today", "He [flew the kite] today")
    assert [example.span_method for example in located] == ["siblings", "alignment"]


def test_equal_texts_have_no_span():
    [located] = locate_unnamed([pair("Hit the sack.", "hit the sack")], Lexicon(["hit the sack"]))
    assert (located.has_span, located.span_method) == (False, "not_found")


def test_a_named_idiom_may_be_in_the_hypothesis():
    located = locate_named(pair("这完全是多余的。", "这完全是画蛇添足。", idiom_side=1, idiom="画蛇添足"))
    assert shown(located) == ("这完全是[多余的]。", "这完全是[画蛇添足]。")


def override(tmp_path, target, *rows):
    file = tmp_path / "spans.jsonl"
    file.write_text("".join(json.dumps({"id": "x", **row}) + "\n" for row in rows))
    return apply_overrides([target], str(file))[0]


def test_an_override_sets_both_spans(tmp_path):
    target = pair("He flew the [coop] today", "He flew the [kite] today")
    fixed = override(tmp_path, target, {"span": "flew the coop", "idiom": "fly the coop"})
    assert shown(fixed) == ("He [flew the coop] today", "He [flew the kite] today")
    assert (fixed.idiom, fixed.span_method) == ("fly the coop", "override")
    fixed = override(tmp_path, target, {"span": [[3, 7]], "replacement": "kite today"})
    assert shown(fixed) == ("He [flew] the coop today", "He flew the [kite today]")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "y", "span": "so"}], "no example has the id y"),
        ([{"span": "it"}, {"span": "it"}], "also corrected"),
        ([{"span": "never"}], "is not in"),
        ([{"span": "so"}], "occurs 2 times"),
        ([{"span": [[0, 99]]}], "from 0 to 11"),
        ([{"span": [3, 5]}], "offsets such as"),
        ([{"span": "it", "replacment": "on"}], "replacment is not a field"),
        ([{"span": "it", "replacement": "on"}], "narrative has no replacement"),
    ],
)
def test_a_wrong_override_names_its_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=rf"line \d: .*{message}"):
        override(tmp_path, example("So it is so"), *rows)
