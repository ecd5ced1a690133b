"""A story: two observations, and the hypotheses that might explain them. It is a choice whose fields are those two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.data.dealers import Dealer, Dealt, apart
from imsl.data.examples import Example
from imsl.data.rows import column_key
from imsl.data.splits import shuffled
from imsl.data.text_keys import text_key
from imsl.errors import InputError


def story(
    id: str,
    obs1: str,
    obs2: str,
    hypotheses: Sequence[str],
    label: int | None = None,
    grades: tuple[float, ...] | None = None,
) -> Example:
    """The example of a story. Training rows with the same `id` and observations are rows of one story."""
    return Example(id=id, fields={"obs1": obs1, "obs2": obs2}, candidates=tuple(hypotheses), label=label, grades=grades)


class StoryDealer(Dealer):
    """Rows with the same observations stay together. By size, a share is one of the stories, and not of their rows."""

    def groups_of(self, rows: Sequence[Example]) -> list[str]:
        key = text_key if self.rule == "by_lot" else column_key
        return [" ".join(map(key, row.texts)) for row in rows]

    def hold_out_by_size(self, rows: Sequence[Example], share: float, purpose: str, whole: Sequence[Example]) -> Dealt:
        groups = self.groups_of(rows)
        stories = set(groups)
        # The shares of dev and test are of all the stories, and that of validation is of those that are left.
        total = len(stories) if purpose == "validation" else len(set(self.groups_of(whole)))
        size = max(1, round(share * total))
        if size >= len(stories):
            raise InputError(f"There are {total} different stories: too few to set some aside. Give more rows.")
        return apart(rows, groups, set(shuffled(stories, f"{self.seed} ")[:size]))


def ready_to_score(given: Mapping[str, Sequence[Example]]) -> dict[str, Sequence[Example]]:
    """The splits with an id of its own for each row that is scored, and with no hopeless row in `validation`."""
    splits = dict(given)
    if "validation" in splits:
        # A row with two equal hypotheses cannot be got right. It stays with training, which drops and counts it.
        held = splits["validation"]
        splits["train"] = [*splits["train"], *(row for row in held if len(set(row.candidates)) == 1)]
        splits["validation"] = [row for row in held if len(set(row.candidates)) > 1]

    ready = {"train": splits.pop("train", ())}
    for name in sorted(splits, key=lambda name: (name != "validation", name)):
        ready[name] = _with_distinct_ids(splits[name])
    return ready


def _with_distinct_ids(rows: Sequence[Example]) -> Sequence[Example]:
    """A prediction is named by its story's id if those tell the rows apart, and else by its row's number."""
    if len({row.id for row in rows} - {""}) == len(rows):
        return rows
    return [replace(row, id=str(number)) for number, row in enumerate(rows, 1)]
