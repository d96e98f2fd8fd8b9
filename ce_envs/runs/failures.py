"""The outcome of a run that failed."""

from traceback import format_exception

from ce_envs.runs.store import Record

_LONGEST_MESSAGE, _LONGEST_TRACEBACK = 2000, 8000


def failure(error: str, traceback: str | None = None) -> Record:
    """The outcome of a run that ended without an exception to show."""
    return {"status": "failed", "error": error, "round": None, "traceback": traceback}


def time_limit_passed(seconds: float, traceback: str | None = None) -> Record:
    """The outcome of a run that took too long."""
    return failure(f"the run passed its time limit of {seconds:g} s", traceback)


def failure_of(error: BaseException) -> Record:
    """The outcome of a run that raised."""
    message, traceback = f"{type(error).__name__}: {error}", "".join(format_exception(error))
    failed_round = getattr(error, "round", None)
    outcome = failure(message[:_LONGEST_MESSAGE], traceback[-_LONGEST_TRACEBACK:])
    return outcome | {"round": failed_round if type(failed_round) is int else None}
