"""Running a verb's jobs here, or through the Hydra launcher that the command names."""

from collections.abc import Sequence

from imsl.entry.compose import Invocation
from imsl.entry.jobs import Job
from imsl.entry.sweep import Outcome, run_sweep


def run_jobs(jobs: Sequence[Job], group: str, invocation: Invocation) -> list[Outcome]:
    if not invocation.launcher or jobs[0].config["dry_run"]:
        return run_sweep(jobs, group)
    from imsl.entry.cluster import submit

    return submit(jobs, group, invocation.launcher)
