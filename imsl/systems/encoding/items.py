"""From a job's examples to token tables, and to the items that point into them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from imsl.data.examples import Example
from imsl.data.tokens import TokenTable
from imsl.models.batch import Item
from imsl.systems.encoding.texts import TooLongError
from imsl.training.datamodule import EncodedData
from imsl.training.repairs import TrainingExample

Inputs = Mapping[Any, Example]  # the key of each sequence to tokenise, with an example that has it
InputsOf = Callable[[Example], Sequence[Any]]
Tokenize = Callable[[Inputs], Mapping[str, TokenTable]]


def encode_job(
    training: Sequence[TrainingExample],
    evaluation: Mapping[str, Sequence[Example]],
    inputs_of: InputsOf,
    tokenize: Tokenize,
) -> EncodedData:
    """Tokenises each distinct input once, and gives each example its item.

    Args:
        training: The examples to train on.
        evaluation: Those to score, by the name of their predictions file.
        inputs_of: The keys of an example's sequences.
        tokenize: Gives tables with a row for each input.
    """
    # Two parts, which are cached apart: each seed perturbs the scored examples anew, but learns from the same ones.
    learnt_from = chain((example.example for example in training), evaluation.get("validation", ()))
    learning = distinct_inputs(learnt_from, inputs_of)
    scored = distinct_inputs(chain(*evaluation.values()), inputs_of)
    only_scored = {key: example for key, example in scored.items() if key not in learning}
    tables = _joined_tables([learning, only_scored], tokenize)
    row_of = {key: row for row, key in enumerate(chain(learning, only_scored))}

    train = []
    for example in training:
        item = item_of(example.example, inputs_of, row_of)
        train.append(item._replace(weight=example.weight, bias=example.bias))
    items = {}
    for name, examples in evaluation.items():
        items[name] = [item_of(example, inputs_of, row_of) for example in examples]
    return EncodedData(tables, train, items)


def distinct_inputs(examples: Iterable[Example], inputs_of: InputsOf) -> Inputs:
    """Sorted by key, so that their order depends on neither the seed nor the file."""
    inputs = {}
    for example in examples:
        for key in inputs_of(example):
            inputs[key] = example
    return {key: inputs[key] for key in sorted(inputs)}


def item_of(example: Example, inputs_of: InputsOf, row_of: Mapping[Any, int]) -> Item:
    """The example's rows in the tables, and its targets. An example without a label gets zeros."""
    rows = tuple(row_of[key] for key in inputs_of(example))
    if example.candidates:
        return Item(rows, example.candidate_grades or (0.0,) * len(rows))
    return Item(rows, (float(example.label or 0),))


def _joined_tables(parts: Sequence[Inputs], tokenize: Tokenize) -> dict[str, TokenTable]:
    tokenised = []
    refusals = []
    for part in filter(None, parts):
        try:
            tokenised.append(tokenize(part))
        except TooLongError as error:  # a later part may need even more tokens, and the advice must be enough
            refusals.append(error)
    if refusals:
        raise max(refusals, key=lambda error: error.needed)
    return {name: TokenTable.joined([tables[name] for tables in tokenised]) for name in tokenised[0]}
