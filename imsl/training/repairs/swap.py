from dataclasses import replace
from typing import Annotated

from pydantic import Field

from imsl.config.types import Share, checked
from imsl.data.splits import nested_share
from imsl.errors import InputError
from imsl.training.repairs.base import Repair, TrainingExample, TrainingSet


class Swap(Repair):
    """Adds copies with another example's context, labelled with the default class (Elazar et al. 2024).

    Args:
        share: It copies so much of the examples that are not in that class already.

    >>> from imsl import Example
    >>> pair = Example(id="1", fields={"premise": "Jo hit the hay.", "hypothesis": "Jo slept."}, label=1)
    >>> [example.answers for example in Swap()(TrainingSet([TrainingExample(pair, (1,))], default_class=0))]
    [(1,), (0,)]
    """

    needs_partial_model = False

    @checked("repair")
    def __init__(self, share: Annotated[Share, Field(gt=0)] = 1.0) -> None:
        self.share = share

    def __call__(self, data: TrainingSet) -> list[TrainingExample]:
        if (label := data.default_class) is None:
            remedy = f"Name it as context.default_class, one of {', '.join(data.classes[:20])}, or use"
            raise InputError(
                "repair=swap needs a default class: the right label when the context has nothing to do with the rest, "
                f"such as neutral. This data has none. {remedy if data.classes else 'Use'} repair=experts."
            )
        others = [copy for copy in data.swapped(data.examples) if copy.answers != (label,)]
        drawn = (others[index] for index in sorted(nested_share(range(len(others)), self.share, data.seed)))
        copies = (replace(copy, example=replace(copy.example, label=label), answers=(label,)) for copy in drawn)
        return [*data.examples, *copies]
