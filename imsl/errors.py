"""The exceptions that are shown to users without a traceback."""

from collections.abc import Collection, Mapping, Sequence


class InputError(ValueError):
    """Something the user can fix. The message names the file, row or key, and the remedy.

    >>> import imsl
    >>> imsl.build("loss.gama=1")
    Traceback (most recent call last):
    imsl.jobs.compose.UnknownKeyError: loss.gama is not a key of this config. Did you mean loss.gamma?
    """


class TrainingInputError(InputError):
    """A reader lacks something that only its training rows need.

    Args:
        message: What is missing, and the remedy.
        arguments: Those with which the reader does without it. A job that trains nothing tries again with these.
    """

    def __init__(self, message: str, arguments: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.arguments = arguments or {}


def require_choice(key: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"{key}={value} is not known. Choose one of: {', '.join(map(str, choices))}.")


def require_number(key: str, value: object, minimum: float, maximum: float = 1e18, *, whole: bool = False) -> None:
    """Refuse anything but a number from `minimum` to `maximum`, both included."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and minimum <= value <= maximum and (not whole or isinstance(value, int)):  # type: ignore[operator]
        return
    bounds = f"of at least {minimum:g}" if maximum >= 1e18 else f"from {minimum:g} to {maximum:g}"
    raise InputError(f"{key}={value} is out of range. Give a {'whole ' if whole else ''}number {bounds}.")


class FastPathError(Exception):
    """A fast path failed its trial, or several could not be tried. The job can start again without them."""

    def __init__(self, paths: Sequence[str], reason: str) -> None:
        super().__init__(paths, reason)
        self.paths, self.reason = paths, reason


class Stopped(Exception):
    """The job was asked to stop, and what it needs to resume is on disk."""


class JobError(Exception):
    """A process failed. The message says why; for a fault in code, it holds the traceback.

    Args:
        message: Why it failed.
        dead_rank: A rank that ended without raising an error.

    >>> from imsl import JobError
    >>> JobError("Rank 1 ended with status 1.", dead_rank=1).dead_rank
    1
    """

    def __init__(self, message: str, dead_rank: int | None = None) -> None:
        super().__init__(message)
        self.dead_rank = dead_rank


class OutOfMemoryJobError(JobError):
    """Memory ran out, or may have. Which key would help depends on the job, so the caller adds it."""
