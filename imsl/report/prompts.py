"""The exhibit that shows what the language models of a report were asked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from imsl.data.runs import Run
from imsl.data.shown_prompts import prompt_parts
from imsl.report.comparison import system_name
from imsl.report.exhibit import Exhibit, Rank, Summary, Table
from imsl.report.variants import label_variants, settings

LEGEND = r"Each text is shown before any cut to the model's length, in quotation marks and with \n for a line break."


def prompt_exhibits(runs: Iterable[Run]) -> list[Exhibit]:
    """One with a table for each distinct prompt, or none if no run has a prompt."""
    prompted = [run for run in runs if run.status == "finished" and run.record.get("prompt")]
    systems_by_prompt = defaultdict(list)
    for setting in settings(prompted):
        for variant, label in label_variants(setting.variants, system_name).items():
            parts = tuple(prompt_parts(variant.record["prompt"]))
            systems_by_prompt[parts].append(f"{label} on {setting.data_label}")
    if not systems_by_prompt:
        return []

    tables = []
    for number, (parts, systems) in enumerate(systems_by_prompt.items(), 1):
        table = Table.of(f"The prompt of {'; '.join(systems)}.", ["Part", "Text"], parts, str(number))
        tables.append(replace(table, quotes_data=True))
    answer = "There is one prompt." if len(tables) == 1 else f"There are {len(tables)} different prompts."
    summary = Summary("What was the language model asked?", answer, rank=Rank.DETAIL)
    # Each job has printed its prompt before it began.
    return [Exhibit("prompts", "Prompts", LEGEND, tuple(tables), summary=summary, is_printed=False)]
