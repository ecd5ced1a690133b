"""The conditions that a job trains and scores under. The keys `perturbation`, `idiom` and `conditions` name them."""

from imsl.conditions.condition import AROUND_PHRASE, INTACT, Condition
from imsl.conditions.fields import CHANGES, names_of_fields
from imsl.conditions.phrase import Intact
from imsl.config.schema import JobConfig
from imsl.data.corpus import Corpus
from imsl.data.forms import STORIES
from imsl.errors import InputError


def own_condition(config: JobConfig, corpus: Corpus) -> Condition:
    """The one that `perturbation` and `idiom` name. A job that trains is trained under it."""
    perturbation = config.perturbation.create() if config.perturbation else Intact()
    condition = Condition(perturbation, config.idiom)
    if corpus.shape == "classification" or not condition.needs_phrase:
        return condition

    # Other shapes mark no phrase. There, `remove` and `shuffle` only pick among the usual conditions of a probe.
    if config.idiom != "kept":
        raise InputError("idiom has no effect: these examples have no phrase to replace.")
    if condition.name not in ("remove", "shuffle"):
        raise InputError(f"perturbation={condition.name} needs a marked phrase, and these examples have none.")
    if not config.only_evaluates:
        name = condition.name
        raise InputError(f"perturbation={name} must name a field here, such as perturbation={name}_context.")
    return Condition(Intact())


def scored_conditions(config: JobConfig, corpus: Corpus) -> list[Condition]:
    """Those to score under besides the intact input: what `conditions` lists, and then the job's own."""
    own = own_condition(config, corpus)
    names = config.listed_conditions
    if names is None and config.only_evaluates:
        # A probe that names one condition is spared the rest.
        names = _for_a_probe(config, corpus) if own.name == INTACT else []
    elif names is None:
        names = list(corpus.conditions)

    by_name = {}
    for condition in [*(_named(name, config, corpus) for name in names), own]:
        by_name[condition.name] = condition
    by_name.pop(INTACT, None)
    return list(by_name.values())


def _named(name: str, config: JobConfig, corpus: Corpus) -> Condition:
    if name in config.perturbations:
        return Condition(config.perturbations[name].create())
    condition = Condition.parse(name, corpus.protocol)
    if corpus.shape != "classification" and condition.needs_phrase:
        raise InputError(
            f"conditions={name} needs a marked phrase. Write remove_FIELD, shuffle_FIELD or swap_FIELD, "
            f"where FIELD is one of: {', '.join(names_of_fields(corpus.field_names))}. Or write partial or swap_1."
        )
    return condition


def _for_a_probe(config: JobConfig, corpus: Corpus) -> list[str]:
    """The names of the conditions that a probe tries unless it is told otherwise."""
    if corpus.conditions:
        return list(corpus.conditions)

    fields = list(corpus.field_names)
    changes = list(CHANGES)
    if corpus.shape == "choice":
        if len(fields) == 2:
            fields.append("both")
        if corpus.form is STORIES:
            changes.remove("swap")
        if config.perturbation and config.perturbation.name in CHANGES:
            changes = [config.perturbation.name]
    elif len(fields) == 1:
        changes = ["shuffle"]  # without its one text, an example says nothing

    names = list(AROUND_PHRASE) if corpus.has_phrases else []
    for change in changes:
        names += [f"{change}_{field}" for field in fields]
    return names
