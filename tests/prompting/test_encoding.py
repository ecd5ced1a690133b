"""A prompt that is too long keeps its frame and its answers."""

from copy import deepcopy

import pytest

from imsl.errors import InputError
from imsl.prompting.encoding import PromptEncoder
from imsl.prompting.prompt import Joints, Prompt
from tests import tiny

CHAT = "<s>{% for m in messages %}[{{ m.role }}]\n{{ m.content }}</s>{% endfor %}[assistant]"
ANSWERS = ("yes", "no, not at all")


@pytest.fixture(scope="module")
def tokenizer():
    own = deepcopy(tiny.tokenizer())
    own.chat_template = CHAT
    return own


def prompt_and_answer(tokenizer, sequence):
    start = sequence.token_type_ids.index(1)
    return tokenizer.decode(sequence.ids[:start]), tokenizer.decode(sequence.ids[start:]).strip()


@pytest.mark.parametrize(
    ("is_chat", "is_encoder_decoder", "opening", "closing"),
    [(True, False, "<s>[user]\n", "</s>[assistant]"), (False, True, "<s>", "</s>"), (False, False, "<s>", "")],
)
def test_a_cut_keeps_the_frame_the_end_and_the_answers(tokenizer, is_chat, is_encoder_decoder, opening, closing):
    encoder = PromptEncoder(tokenizer, 48, is_chat, is_encoder_decoder)
    long, short = Prompt(("First" + " yes" * 99 + " Last?",), ANSWERS), Prompt(("Last?",), ANSWERS)
    sequences = list(encoder([long, short]))
    assert [sequence.truncated for sequence in sequences] == [True, True, False, False]
    assert max(len(sequence.ids) for sequence in sequences) == 48
    (one, first), (other, second) = (prompt_and_answer(tokenizer, sequence) for sequence in sequences[:2])
    assert one == other and (first, second) == ANSWERS
    assert one.startswith(opening + " yes") and one.endswith(" Last?" + closing)


def test_solved_examples_go_first_and_whole(tokenizer):
    prompt = Prompt(("One" + " yes" * 99, "no", "Two", "yes", "Last?"), ANSWERS)
    sequence, _ = PromptEncoder(tokenizer, 90, is_chat=True, is_encoder_decoder=False)([prompt])
    kept = "<s>[user]\nTwo</s>[assistant]\nyes</s>[user]\nLast?</s>[assistant]"
    assert sequence.truncated and prompt_and_answer(tokenizer, sequence) == (kept, "yes")


def test_an_answer_that_leaves_no_room_is_refused(tokenizer):
    encoder = PromptEncoder(tokenizer, 30, is_chat=True, is_encoder_decoder=False)
    with pytest.raises(InputError, match=r"'no no .* leaves no room .*max_length=30"):
        list(encoder([Prompt(("Last?",), ("yes", "no" + " no" * 25))]))


def test_a_chat_template_gets_its_options_and_an_open_thought_is_closed(tokenizer):
    own = deepcopy(tokenizer)
    own.chat_template = CHAT + "{% if enable_thinking is not false %}<think>\n{% endif %}"
    prompt = Prompt(("Last?",), ANSWERS)
    for options, ending in (({"enable_thinking": False}, "[assistant]"), ({}, "[assistant]<think>\n\n</think>")):
        first, _ = PromptEncoder(own, 99, True, False, options)([prompt])
        given, answer = prompt_and_answer(own, first)
        assert given.endswith(ending) and answer == "yes"


def test_no_part_of_an_answer_is_lost_in_a_token_that_spans_the_prompt_s_end(tokenizer):
    assert len(tokenizer.tokenize(" yes")) == 1
    (sequence,) = PromptEncoder(tokenizer, 99, False, False)([Prompt(("Say ye",), ("s",), joints=Joints(""))])
    assert prompt_and_answer(tokenizer, sequence) == ("<s>Say ye", "s")


def test_a_cut_keeps_the_instruction_unless_the_template_takes_none(tokenizer):
    prompt = Prompt(("First" + " yes" * 99 + " Last?",), ANSWERS, instruction="Be brief.")
    sequence, _ = PromptEncoder(tokenizer, 64, True, False)([prompt])
    assert prompt_and_answer(tokenizer, sequence)[0].startswith("<s>[system]\nBe brief.</s>[user]\n yes")

    own = deepcopy(tokenizer)
    own.chat_template = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}" + CHAT
    sequence, _ = PromptEncoder(own, 64, True, False)([prompt])
    assert prompt_and_answer(own, sequence)[0].startswith("<s>[user]\n yes")
