"""The two jobs of `imsl attribute`: one gets the model's answers, and one scores them with sentences left out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from imsl.api.model_jobs import jobs_for_models
from imsl.api.probing import probe_job
from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.types import Count, Section
from imsl.data.doubts import CUT
from imsl.data.runs import Run, stages_folder
from imsl.data.tables.writing import write_rows
from imsl.errors import InputError
from imsl.inputs.ablations import ABLATED, WAS_CUT
from imsl.inputs.loading import load_corpus
from imsl.jobs import pins
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.report.attribution.exhibit import FILE, attribution_exhibit, sentence_rows
from imsl.report.attribution.weights import attributions
from imsl.report.exhibit import Exhibit
from imsl.report.prompts import prompt_exhibits
from imsl.report.publish import write_report
from imsl.report.variants import Variant

# The same language model and prompt, asked how likely the answer is that it has written.
BY_LIKELIHOOD = {"task._target_": "imsl.systems.likelihood.Likelihood", "normalise": "none", "execution": "auto"}


class AttributeConfig(Section):
    """conf/attribute.yaml says what each key means."""

    draws: Count
    report: str | None


def answering_job(composer: Composer, overrides: Sequence[str]) -> Job:
    """The probe that gets the model's answers to the intact examples of one split."""
    for key in {"conditions", "perturbation", "idiom"}.intersection(map(key_of, overrides)):
        raise InputError(f"{key} has no effect: an attribution leaves out sentences of the intact input.")
    probing = Composer(composer.invocation, "probe", composer.has_gpu)
    (lines,) = probing.expand([*overrides, "conditions=[]"], multirun=False)

    models = [str(probing.parse(line).value()) for line in lines if key_of(line) == "model"]
    others = [line for line in lines if key_of(line) != "model"]
    job = jobs_for_models(probing, models[-1:], others)[0] if models else probe_job(probing, lines)
    config = JobConfig.of(job.config)
    _require_probabilities(config)

    splits = config.evaluate or [load_corpus(config.data, is_trained_on=False).headline]
    if len(splits) > 1:
        raise InputError(f"An attribution takes one split, such as evaluate=[{splits[0]}].")
    # Only the second job asks which field is the context.
    return replace(job, config={**job.config, "evaluate": splits}, typed=job.typed - {"context.field"})


def _require_probabilities(config: JobConfig) -> None:
    has_first_token = config.to_dict().get("server", {}).get("first_token")
    if config.system == "majority" or (config.system == "server" and (config.shape == "open" or not has_first_token)):
        raise InputError(
            f"An attribution needs probabilities, and system={config.system} gives only an answer. On choices and "
            "texts, a server can give them with server.first_token=true or system=server_likelihood."
        )


def ablating_job(answering: Job, answers: Run, draws: int) -> Job:
    """The job that scores the `answers` of the `answering` one again, with sentences left out."""
    config = JobConfig.of(answering.config)
    changes = {
        "attribution": {"run": str(answers.path.absolute()), "draws": draws},
        "output": stages_folder(config.output),
        "revisions": config.revisions + pins.of_folder(answering.output),
    }
    if "division" in answers.config["data"]:  # whatever the folder of this job holds
        changes["data.division"] = answers.config["data"]["division"]
    if config.system == "generator":
        changes |= BY_LIKELIHOOD
    return replace(
        answering,
        name=f"ablations of {answering.name}",
        config=config.replace(changes).to_dict(),
        overrides=(),
        typed=answering.typed & {"logger.mode", "server.key_variable"} | {"data.division"}.intersection(changes),
    )


def write_attribution(answers: Run, ablations: Run, folder: Path) -> tuple[Path, list[Exhibit]]:
    """Writes the page and the CSV file that the two runs give. Returns the page and its exhibits."""
    (split,) = answers.config["evaluate"]
    variant = Variant(answers.record["variant"], (answers,))
    scored = ablations.predictions(f"{split}.{ABLATED}")
    left_out = [note for note in ablations.record["data"]["notes"] if note not in answers.record["data"]["notes"]]

    # A prompt that just fits may be too long together with its answer.
    cut = {prediction.details["of"] for prediction in scored if prediction.details.get(CUT)}
    if cut:
        left_out.append(f"{len(cut):,} further examples {WAS_CUT}, such as {min(cut)}.")
    found = attributions([answer for answer in answers.predictions(split) if answer.id not in cut], scored)
    files = {FILE: partial(write_rows, rows=sentence_rows(variant, found))}
    main = replace(attribution_exhibit(variant, split, found, left_out), files=files)
    exhibits = [main, *prompt_exhibits([answers])]
    return write_report(exhibits, folder, "Attribution"), exhibits
