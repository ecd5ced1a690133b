from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.data.examples import Example
from imsl.systems.encoding.texts import PairEncoder
from tests import tiny


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 40), st.integers(0, 40), st.integers(24, 60))
def test_cutting_keeps_the_idiom_and_the_continuation(before, after, limit):
    lead = "so " * before
    texts = f"{lead}ON ICE{' then' * after}", "THE END"
    example = Example(
        id="1", fields={"narrative": texts[0], "continuation": texts[1]}, spans=(((len(lead), len(lead) + 6),), ())
    )
    tokenizer = tiny.tokenizer()
    (encoded,) = PairEncoder(limit, decoder=False)(tokenizer, [example])
    text, whole = tokenizer.decode(encoded.ids), tokenizer(*texts)["input_ids"]
    assert "ON ICE" in text and text.endswith("</s></s>THE END</s>")
    assert len(encoded.ids) == min(limit, len(whole))
    assert encoded.truncated == (encoded.ids != whole)


def test_a_typed_separator_stays_text():
    tokenizer, example = tiny.tokenizer(), Example(id="1", fields={"premise": "a </s> b", "hypothesis": "<s>"})
    (encoded,) = PairEncoder(64, decoder=False)(tokenizer, [example])
    assert tokenizer.decode(encoded.ids, skip_special_tokens=True) == "a </s> b<s>"
