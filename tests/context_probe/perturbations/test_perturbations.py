import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hydra.utils import instantiate
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from imsl.conditions.condition import Condition
from imsl.conditions.phrase import Keep, RandomIdiom, Remove, Sentence, Shuffle
from imsl.data.files import shipped
from imsl.data.forms import NARRATIVES, PAIRS
from imsl.errors import InputError
from tests.context_probe.corpora import PROTOCOLS, study_conditions
from tests.context_probe.marked import example, pair, shown

quick = settings(derandomize=True, deadline=None, max_examples=60)
protocols, seeds = st.sampled_from(PROTOCOLS), st.integers(0, 2**32)
word = st.text("abcXYéжا.,'\"!", min_size=1, max_size=5)
phrase = st.lists(st.text("abcж", min_size=1, max_size=4), min_size=1, max_size=3).map(" ".join)


@st.composite
def marked_texts(draw):
    parts = draw(st.lists(word, max_size=12))
    for _ in range(draw(st.integers(1, 2))):
        parts.insert(draw(st.integers(0, len(parts))), f"[{draw(phrase)}]{draw(st.sampled_from(['', '.', ',']))}")
    return " ".join(parts)


labels = st.sampled_from([0, 1, None])
narratives = st.builds(example, marked_texts(), label=labels)
examples = narratives | st.builds(pair, marked_texts(), marked_texts(), label=labels, idiom_side=st.integers(0, 1))


@quick
@given(examples, protocols, seeds)
def test_shuffling_keeps_the_words_and_the_place_of_the_idiom(before, protocol, seed):
    after = Shuffle(protocol=protocol)(before, seed)
    for side in (0, 1):
        assert sorted(after.texts[side].split()) == sorted(before.texts[side].split())
        assert after.marked(side) == before.marked(side)
        places = [[len(e.texts[side][:start].split()) for start, _ in e.spans[side]] for e in (before, after)]
        assert places[0] == places[1]


@quick
@given(narratives, protocols, seeds)
def test_keeping_everything_changes_nothing(before, protocol, seed):
    assert Keep(100, protocol=protocol)(before, seed) == before


@quick
@given(narratives, st.integers(1, 100))
def test_corrected_keep_leaves_an_ending_with_whole_idioms(before, percent):
    after = Keep(percent, protocol="corrected")(before, 0)
    assert before.texts[0].endswith(after.texts[0])
    assert after.has_span
    assert after.marked(0) == before.marked(0)[-len(after.spans[0]) :]


@quick
@given(examples, protocols, seeds)
def test_conditions_change_only_texts_and_spans_and_never_a_continuation(before, protocol, seed):
    for condition in study_conditions(before.form, protocol):
        after = condition.apply(before, seed)
        assert after.label == before.label
        assert replace(after, fields=before.fields, spans=before.spans) == before
        assert before.form is PAIRS or after.texts[1] == before.texts[1]
        if condition.name in ("remove", "sentence"):
            assert after.marked(before.idiom_side) == before.marked(before.idiom_side)


@quick
@given(st.lists(narratives, min_size=2, max_size=5), st.integers(1, 4), st.randoms(use_true_random=False), protocols)
def test_results_depend_on_neither_order_nor_ranks(rows, ranks, chance, protocol):
    condition = Condition.parse("shuffle_random", protocol)
    expected = {number: condition.apply(row, 7) for number, row in enumerate(rows)}
    order = chance.sample(range(len(rows)), len(rows))
    assert {n: condition.apply(rows[n], 7) for rank in range(ranks) for n in order[rank::ranks]} == expected


def test_results_are_the_same_in_another_process():
    script = (
        "from imsl.conditions.condition import Condition; from tests.context_probe.marked import example;"
        "print(Condition.parse('shuffle_random').apply(example('a b c d e [f g] h i j'), 7).texts[0])"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "123", "RANK": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed == Condition.parse("shuffle_random").apply(example("a b c d e [f g] h i j"), 7).texts[0] + "\n"


def test_the_protocols_shuffle_different_words():
    before = pair("a b c d e f [on ice] g h i j k l", "a b c d e f [paused] g h i j k l")
    paper, corrected = (Shuffle(protocol=protocol)(before, 0) for protocol in PROTOCOLS)
    assert paper.texts[0] != before.texts[0]
    assert paper.texts[0] != Shuffle()(before, 1).texts[0]
    assert (set(paper.texts[0].split()[:6]), paper.texts[1]) == (set("abcdef"), before.texts[1])
    assert set(corrected.texts[0].split()[:6]) != set("abcdef")
    assert corrected.texts[0].replace("on ice", "paused") == corrected.texts[1]


def test_text_without_spaces_is_shuffled_and_kept_by_character():
    before = example("他说你这样做是[画蛇添足]了。")
    after = Shuffle(protocol="corrected")(before, 0)
    assert after.texts[0] != before.texts[0]
    assert (sorted(after.texts[0]), after.marked(0)) == (sorted(before.texts[0]), ("画蛇添足",))
    assert shown(Keep(50)(before, 0))[0] == "是[画蛇添足]了。"


def test_removal_leaves_the_spans():
    assert shown(Remove()(pair("It is [on ice] now.", "It is [paused]."), 0)) == ("[on ice]", "[paused]")
    assert shown(Remove()(example("It is [on ice] now."), 0)) == ("[on ice]", "And so on.")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("It rained. Dr. Lee put it [on ice]. We left.", "Dr. Lee put it [on ice]."),
        ('"It rained. We waited. It is [on ice]."', 'It is [on ice]."'),
        ('He said, "No." "It is [on ice]," she said. Fine.', '"It is [on ice]," she said.'),
        ("It is [on ice]. Why? All is [on ice].", "It is [on ice]. All is [on ice]."),
        ("Well. [Ready? Steady]. Go.", "[Ready? Steady]."),
        ("下雨了。这是[画蛇添足]。我们走了。", "这是[画蛇添足]。"),
    ],
)
def test_the_sentence_of_the_idiom_remains(text, left):
    assert shown(Sentence()(example(text), 0))[0] == left


def test_only_the_papers_keep_cuts_into_the_idiom():
    before = example("a b c d e f [over the moon] now.")
    assert shown(Keep(20)(before, 0))[0] == "[moon] now."
    assert shown(Condition(Keep(10), "random").apply(before, 0))[0] == "now."
    assert shown(Keep(10, protocol="corrected")(before, 0))[0] == "[over the moon] now."


@pytest.mark.parametrize(("protocol", "lengths"), [("paper", range(15)), ("corrected", range(5, 15))])
def test_every_occurrence_becomes_the_same_random_string(protocol, lengths):
    before = example("It is [on ice], all [on ice].")
    drawn = [RandomIdiom(protocol=protocol)(before, seed) for seed in range(200)]
    assert {len(after.marked(0)[0]) for after in drawn} == set(lengths)
    assert all(after.texts[0] == "It is {0}, all {0}.".format(after.marked(0)[1]) for after in drawn)
    assert Condition.parse("remove_random", protocol).apply(before, 3).marked(0) == drawn[3].marked(0)


def test_an_example_without_a_span_is_not_passed_through():
    before = example("No idiom here. None at all.")
    applied = {c.name for c in study_conditions(NARRATIVES, "corrected") if c.apply(before, 0) is not None}
    assert applied == {"none"}
    assert Condition(Remove()).apply(pair("[a] b", "b"), 0) is None


@pytest.mark.parametrize("name", ["sentence", "keep_50"])
def test_a_pair_has_no_sentence_or_share_to_keep(name):
    with pytest.raises(InputError, match="applies to narratives"):
        Condition.parse(name).apply(pair("[a] b", "[c] b"), 0)


def test_names_parse_back():
    assert [c.name for c in study_conditions(PAIRS)] == ["none", "remove", "shuffle", "random", "remove_random"]
    conditions = [*study_conditions(NARRATIVES, "corrected"), Condition(Keep(10, protocol="corrected"), "random")]
    assert len({condition.name for condition in conditions}) == 17
    assert [Condition.parse(condition.name, "corrected") for condition in conditions] == conditions


@pytest.mark.parametrize(("name", "protocol"), [("keep", "paper"), ("keep_0", "paper"), ("remove", "best")])
def test_an_unknown_condition_is_refused(name, protocol):
    with pytest.raises(InputError):
        Condition.parse(name, protocol)


@pytest.mark.parametrize("name", ["none", "remove", "shuffle", "sentence", "keep"])
def test_each_config_builds_its_perturbation(name):
    group = OmegaConf.load(shipped("conf") / "perturbation" / f"{name}.yaml")
    built = instantiate(OmegaConf.create({"data": {"protocol": "corrected"}, "perturbation": group}).perturbation)
    assert (built.name.split("_")[0], built.protocol) == (name, "corrected")
