"""Dividing a user's pairs or narratives into splits that share no idiom and no text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from context_probe.readers import splitting
from imsl.data.corpus import TrainingNote
from imsl.data.dealers import Dealer, Dealt, apart
from imsl.data.examples import Example
from imsl.data.splitter import Divided, Splitter, Tables, labelled
from imsl.data.text_keys import letters_key, text_key
from imsl.errors import InputError

# With fewer, holding out whole idioms would leave each split to one of them. Only a text's examples then go together.
FEWEST_IDIOMS_TO_HOLD_OUT = 10


class IdiomDealer(Dealer):
    """The examples of an idiom stay together, and so do those of a text."""

    def groups_of(self, rows: Sequence[Example]) -> list[str]:
        group_of_cluster: dict[str, str] = {}
        groups_with_idioms = 0
        for linked in splitting.linked_groups(rows):
            idioms = [key for key in linked if key.startswith(splitting.IDIOM)]
            groups_with_idioms += bool(idioms)
            # Named after an idiom, so that a new sentence for it moves none of its others.
            group_of_cluster |= dict.fromkeys(linked, min(idioms or linked))

        if groups_with_idioms < FEWEST_IDIOMS_TO_HOLD_OUT:
            return [row.cluster for row in rows]
        return [group_of_cluster[row.cluster] for row in rows]

    def hold_out_by_size(self, rows: Sequence[Example], share: float, purpose: str, whole: Sequence[Example]) -> Dealt:
        wanted = max(1, round(share * len(whole)))
        held: list[Example] = []
        if len({row.idiom_key for row in rows}) >= FEWEST_IDIOMS_TO_HOLD_OUT:
            with suppress(InputError):  # shared sentences link all the idioms
                held = splitting.hold_out(rows, wanted, self.seed)[1]

        is_near_the_size = wanted / 2 <= len(held) <= max(2 * wanted, len(rows) / 4)
        if not is_near_the_size:
            without_idioms = [replace(row, idiom=None, spans=()) for row in rows]
            held = splitting.hold_out(without_idioms, wanted, self.seed)[1]
        return apart(rows, [row.id for row in rows], {row.id for row in held})


def divide(name: str, tables: Tables, splitter: Splitter, protocol: str) -> Divided:
    """The splits of the data set `name`. Under `corrected`, its training rows lose their duplicates and leaks."""
    notes: list[str] = []
    tables = dict(tables)
    own = splitter.training_table(tables)
    if own:
        cleaned = splitting.clean(labelled(tables[own]), text_key)
        on_cleaning = cleaned.note("The training data", protocol)
        notes += map(TrainingNote, on_cleaning) if len(tables) > 1 else on_cleaning  # one table has the scored rows too
        kept = cleaned.kept if protocol == "corrected" else labelled(tables[own])
        unlabelled = [row for row in tables[own] if row.label is None]
        tables[own] = [*sorted(kept, key=lambda row: row.id), *unlabelled]

    def without_leaks(training: Sequence[Example], scored: Sequence[Example]) -> Sequence[Example]:
        key = text_key if splitter.dealer.rule == "by_lot" else letters_key
        safe = splitting.without_sentences_of(scored, training, key)
        if len(safe) < len(training):
            fate = "kept" if protocol == "paper" else "dropped (data.protocol=paper keeps them)"
            shared = len(training) - len(safe)
            note = f"{shared:,} training examples share a text with an evaluation example. They are {fate}."
            notes.append(TrainingNote(note))
        return training if protocol == "paper" else safe

    splitter = replace(splitter, without_leaks=without_leaks)
    validates_on_dev = all(labelled(tables.get(split, ())) for split in ("dev", "test"))
    if validates_on_dev:
        splitter = replace(splitter, validation_share=None)
    splits, dividing = splitter.divide(name, tables)
    notes += dividing
    if validates_on_dev:
        del splits["dev"]
    splits.setdefault("validation", ())

    if len({row.label for row in splits["train"]}) < 2:
        raise InputError(
            f"Of the examples of {name}, {len(splits['train']):,} are left to train on, and "
            f"they do not have both labels. Give more rows of each label.\n{' '.join(notes)}"
        )
    return Divided(splits, notes)
