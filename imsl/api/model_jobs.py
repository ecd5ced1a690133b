"""The probes of the models that a command lists as `models`: local ones, served ones, or a user's functions."""

import re
from collections.abc import Sequence

from imsl.api.probing import probe_job
from imsl.config.composition import key_of
from imsl.jobs.compose import Composer, UnknownKeyError
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged, quoted

_SERVED = re.compile(r"(?P<name>.+)@(?P<url>https?://.+)")


def jobs_for_models(composer: Composer, models: Sequence[str], overrides: Sequence[str]) -> list[Job]:
    """A job for each model. A key that only some of them have, such as prompt.chat, applies to those.

    Args:
        composer: That of a probe.
        models: Each is what `imsl probe` takes as `model`, or `NAME@URL` for one behind a chat server. Under
            `system=predictor`, each is the import path of a function.
        overrides: For all of them.
    """
    jobs = []
    unknown: dict[str, list[UnknownKeyError]] = {}
    for model in models:
        lines = _naming(model, overrides)
        while True:
            try:
                jobs.append(probe_job(composer, lines))
                break
            except UnknownKeyError as error:
                if error.key not in map(key_of, overrides) or error.key not in map(key_of, lines):
                    raise
                unknown.setdefault(error.key, []).append(error)
                lines = [line for line in lines if key_of(line) != error.key]

    for errors in unknown.values():
        if len(errors) == len(models):
            raise errors[0]
    return jobs


def _naming(model: str, overrides: Sequence[str]) -> list[str]:
    """The overrides of that model's job."""
    served = _SERVED.fullmatch(model)
    if served:
        own = [f"model={quoted(served['name'])}", f"server.url={quoted(served['url'])}"]
        system = "server_likelihood" if "system=server_likelihood" in overrides else "server"
        return merged(own, overrides, own, [f"system={system}"])
    key = "predictor._target_" if "system=predictor" in overrides else "model"
    return [f"{key}={quoted(model)}", *overrides]
