"""How long the rest of a sweep will take, judged by the jobs that have finished."""

from collections.abc import Iterable, Sequence
from statistics import fmean, linear_regression
from typing import NamedTuple

from imsl.jobs.job import CheckedJob


class Finished(NamedTuple):
    work: float  # as imsl/jobs/work.py estimates it
    seconds: float


class _Pace(NamedTuple):
    """A job takes a fixed time, plus some for each unit of its work."""

    fixed: float
    per_unit: float


def work_by_job(jobs: Sequence[CheckedJob]) -> list[float]:
    """Each job's work, with that of the earlier jobs that it needs. One that several need counts for the first."""
    counted: set[str] = set()

    def work(job: CheckedJob | None) -> float:
        if job is None or job.id in counted:
            return 0.0
        counted.add(job.id)
        return job.work + work(job.stage) + sum(map(work, job.partials))

    return [work(job) for job in jobs]


def seconds_left(finished: Sequence[Finished], waiting: Iterable[float]) -> float:
    """The time that jobs with the `waiting` amounts of work will take, one after another."""
    pace = _pace_of(finished)
    return sum(pace.fixed + pace.per_unit * work for work in waiting)


def _pace_of(finished: Sequence[Finished]) -> _Pace:
    works, seconds = zip(*finished, strict=True)
    same_for_all = _Pace(fixed=fmean(seconds), per_unit=0.0)
    if not any(works):
        return same_for_all
    in_proportion = _Pace(fixed=0.0, per_unit=sum(seconds) / sum(works))
    if len(set(works)) == 1:  # no line can be fitted
        return in_proportion

    # A few noisy times can give a line that makes no sense.
    slope, intercept = linear_regression(works, seconds)
    if slope < 0:
        return same_for_all
    if intercept < 0:
        return in_proportion
    return _Pace(fixed=intercept, per_unit=slope)
