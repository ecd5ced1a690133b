"""The command that a diagnosis ends with."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from imsl.config.composition import key_of
from imsl.diagnosis.answers import DiagnosisAnswer
from imsl.diagnosis.evidence import Evidence
from imsl.jobs.overrides import as_typed, merged
from imsl.report.context_use.grades import NO_FINDING, WITHHELD, YES
from imsl.report.exhibit import NextStep


@dataclass(frozen=True)
class Typed:
    """The diagnosis's own command, in parts."""

    options: Sequence[str]  # such as --config-dir
    training: Sequence[str]  # the overrides with which `imsl train` trains on the whole input, but for the seed
    seeds: Sequence[str]
    model: Sequence[str]  # those that name a model to diagnose, and say how to score it

    def command(self, verb: str, *overrides: str, sweeps: bool = False) -> str:
        seeds = [f"seed={','.join(self.seeds)}"] if self.seeds and verb != "probe" else []
        multirun = ["-m"] if sweeps or (seeds and len(self.seeds) > 1) else []
        return shlex.join(["imsl", verb, *multirun, *self.options, *map(as_typed, merged(seeds, overrides))])


def next_step(answers: Sequence[DiagnosisAnswer], evidence: Evidence, typed: Typed) -> NextStep:
    (needs, reads, rightly), again = answers, [*typed.training, *typed.model]
    if any(answer.verdict == WITHHELD for answer in answers):
        advice = "Give the model the whole input. If it cannot read so much, name one that can as backbone.name."
        return NextStep(advice, typed.command("diagnose", *again, "backbone.max_length=auto"))
    if needs.verdict == NO_FINDING:
        epochs = 2 * max(1, evidence.whole.config.get("trainer.max_epochs") or 1)
        longer = [*(line for line in again if key_of(line) != "trainer.max_steps"), f"trainer.max_epochs={epochs}"]
        advice = "It is not shown that anything was learnt. Train for longer, or name a larger model as backbone.name."
        if needs.is_below_chance:
            advice = "Check that the labels mean the same in every split. If they do, train for longer."
        return NextStep(advice, typed.command("diagnose", *longer))
    if reads.verdict == NO_FINDING and typed.model:
        return NextStep("Diagnose a model that is trained on this data.", typed.command("diagnose", *typed.training))
    if not rightly.figure and (needs.verdict != YES or reads.verdict == YES):
        fault = "" if needs.verdict == YES else "Accuracy on this data does not show whether a model reads. "
        advice = "Change the context of held-out examples so that their labels change, and save both versions."
        return NextStep(fault + advice, typed.command("diagnose", *again, "data.contrast_path=contrast.csv"))
    if rightly.verdict == YES:
        advice = "The contrast set shows little to repair. See which parts of the input the model relies on."
        if not typed.model:
            return NextStep(advice, typed.command("probe", f"model={evidence.model.finished[0].path}"))
        data = (line for line in typed.training if key_of(line).partition(".")[0] in ("data", "scale"))
        data = (line for line in data if key_of(line) != "data.fraction")
        return NextStep(advice, typed.command("probe", *typed.model, *data))
    repairs = ["none", "experts", "resample", *["swap"] * (evidence.data["default_class"] is not None)]
    advice = "Try the repairs, whose partial model is trained already. A report then sets them side by side."
    return NextStep(advice, typed.command("train", *typed.training, f"repair={','.join(repairs)}", sweeps=True))
