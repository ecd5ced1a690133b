from hypothesis import given, settings
from hypothesis import strategies as st

from context_probe.encoding import PairEncoder
from context_probe.records import IdiomPair
from tests import tiny


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 40), st.integers(0, 40), st.integers(24, 60))
def test_cutting_keeps_the_idiom_and_the_continuation(before, after, limit):
    lead = "so " * before
    texts = f"{lead}ON ICE{' then' * after}", "THE END"
    example = IdiomPair(id="1", kind="narrative", texts=texts, spans=(((len(lead), len(lead) + 6),), ()))
    tokenizer = tiny.tokenizer()
    (encoded,) = PairEncoder(limit, decoder=False)(tokenizer, [example])
    text, whole = tokenizer.decode(encoded.ids), tokenizer(*texts)["input_ids"]
    assert "ON ICE" in text and text.endswith("</s></s>THE END</s>")
    assert len(encoded.ids) == min(limit, len(whole))
    assert encoded.truncated == (encoded.ids != whole)


def test_a_typed_separator_stays_text():
    tokenizer, example = tiny.tokenizer(), IdiomPair(id="1", kind="pair", texts=("a </s> b", "<s>"))
    (encoded,) = PairEncoder(64, decoder=False)(tokenizer, [example])
    assert tokenizer.decode(encoded.ids, skip_special_tokens=True) == "a </s> b<s>"
