"""`imsl diagnose models=[…]`: a probe for each model, and what their runs show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from imsl.api.model_jobs import jobs_for_models
from imsl.api.probing import probe_job
from imsl.conditions.context import NO_PARTIAL_INPUT, OR_NAME_GROUPS, PARTIAL, SWAP, ContextChange
from imsl.config.schema import JobConfig
from imsl.data.corpus import Corpus
from imsl.data.doubts import doubts_of
from imsl.data.runs import Run
from imsl.data.splits import CONTRAST_SPLITS
from imsl.data.tables.writing import write_rows
from imsl.diagnosis import bag_of_words
from imsl.diagnosis.bag_of_words import BagOfWords
from imsl.diagnosis.frames import example_rows, model_rows
from imsl.diagnosis.needed_rows import NeededRows, default_choosers
from imsl.diagnosis.result import DiagnosisResult
from imsl.diagnosis.row_export import row_file
from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.inputs.loading import load_corpus
from imsl.inputs.preparing import prepare
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.readers.open_questions import OPEN_CONDITIONS
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import SWAP_PASSAGE, diagnosed_models
from imsl.report.contrast_sets import contrast_exhibit
from imsl.report.exhibit import Exhibit
from imsl.report.paired.naming import place_of
from imsl.report.prompts import prompt_exhibits
from imsl.report.variants import Variant

NOTHING_SET_ASIDE = "No system is shown to beat chance on the partial input, so no rows are set apart."


@dataclass(frozen=True, eq=False)
class DiagnosedData:
    """The examples that a probe's config names."""

    config: JobConfig

    @cached_property
    def corpus(self) -> Corpus:
        return load_corpus(self.config.data, is_trained_on=False)

    @cached_property
    def examples(self) -> JobData:
        return prepare(self.config.replace({"conditions": []}), self.corpus, self.corpus.label_names)

    @cached_property
    def split(self) -> str:
        """The one that is diagnosed."""
        for name in ("test", "dev"):
            if any(example.answers for example in self.examples.evaluation.get(name, ())):
                return name
        raise InputError("A diagnosis needs test or dev to be scored, and to have labels. Check `evaluate`.")

    @property
    def contrast(self) -> str | None:
        return next((name for name in reversed(CONTRAST_SPLITS) if name in self.examples.evaluation), None)

    def keys_of_probe(self, swaps: int | None) -> dict[str, list[str]]:
        """Those that make a probe score what the diagnosis needs, and no more."""
        return {"evaluate": list(filter(None, [self.split, self.contrast])), "conditions": self._conditions(swaps)}

    def _conditions(self, swaps: int | None) -> list[str]:
        corpus = self.corpus
        if corpus.shape == "open":
            if swaps:
                raise InputError("swaps has no effect: each open question is given one other passage.")
            return list(OPEN_CONDITIONS)
        if not self.examples.summary.partial_input:
            if not self.contrast:
                raise InputError(f"{corpus.name} {NO_PARTIAL_INPUT} {OR_NAME_GROUPS}")
            return []

        conditions = [PARTIAL, *(ContextChange(SWAP, draw).name for draw in range(1, (swaps or 1) + 1))]
        if corpus.field_names == ("context", "question") and not self.config.context.field:
            conditions.append(SWAP_PASSAGE)
        return conditions


def plan_probes(composer: Composer, models: Sequence[str], overrides: Sequence[str], swaps: int | None) -> list[Job]:
    """A job for each of the models, or without any, for the system that the overrides name."""
    probing = Composer(composer.invocation, "probe", composer.has_gpu)
    (lines,) = probing.expand(overrides, multirun=False)
    jobs = jobs_for_models(probing, models, lines) if models else [probe_job(probing, lines)]
    needed = DiagnosedData(JobConfig.of(jobs[0].config)).keys_of_probe(swaps)
    return [replace(job, config={**job.config, **needed}) for job in jobs]


def diagnosis_of_runs(job: Job, runs: Sequence[Run], choosers: Sequence[str], folder: Path) -> DiagnosisResult:
    """What finished runs show.

    Args:
        job: That of the first run, which says where the data is now.
        runs: Those of one model are its seeds.
        choosers: Parts of the names of the systems that choose the rows which need their context.
        folder: For the page.
    """
    config = JobConfig.of(job.config)
    if "division" in runs[0].config["data"]:  # a folder with older runs may have settled it otherwise
        config = config.replace({"data.division": runs[0].config["data"]["division"]})
    data = DiagnosedData(config)
    variants = _variants_of(runs)
    models = diagnosed_models(variants, data.split)
    if len(models) < len(variants):
        raise InputError(" ".join([f"A model has no {data.split} example that can be scored.", *doubts_of(runs)]))

    has_context = bool(data.examples.summary.partial_input)
    bag = BagOfWords.of(data.corpus, data.examples, data.split) if has_context else None
    use = ContextUse(models, [bag.result] if bag else [])
    needed = _needed_rows(use, bag, choosers)

    exhibits: list[Exhibit] = []
    if has_context:
        main = use.exhibit("diagnosis")
        notes = [*main.notes, *([bag.note] if bag else []), *([] if needed else [NOTHING_SET_ASIDE])]
        exhibits.append(replace(main, notes=tuple(notes)))
    if needed:
        examples = [example for example in data.examples.evaluation[data.split] if example.id in needed.ids]
        rows = row_file(config.data, data.corpus, data.split, examples)
        name = f"needs-context{rows.ending}"
        exhibits.append(replace(needed.exhibit(name), files={name: rows.write} if examples else {}))
    exhibits += filter(None, [contrast_exhibit("contrast", variants)])
    exhibits += prompt_exhibits(runs)

    answers = []
    for model in models:
        answers += example_rows(model, needed.ids if needed else None)
    if exhibits:
        exhibits[0] = replace(exhibits[0], files={"diagnosis.csv": partial(write_rows, rows=answers)})
    return DiagnosisResult(exhibits, model_rows(use), answers, folder)


def _variants_of(runs: Sequence[Run]) -> list[Variant]:
    """In the order of the runs. A model that was named twice counts once."""
    runs_by_variant: dict[str, dict[int, Run]] = {}
    for run in runs:
        runs_by_variant.setdefault(run.record["variant"], {})[run.config["seed"]] = run
    return [Variant(id, tuple(by_seed.values())) for id, by_seed in runs_by_variant.items()]


def _needed_rows(use: ContextUse, bag: BagOfWords | None, typed: Sequence[str]) -> NeededRows | None:
    on_partial_input = {model.label: model.partial for model in use.models if model.partial}
    if bag:
        on_partial_input[bag_of_words.NAME] = bag.sample
    names = list(on_partial_input)
    choosers = [names[place_of(part, names, "choosers")] for part in typed] or default_choosers(use)
    return NeededRows(use, {name: on_partial_input[name] for name in choosers}) if choosers else None
