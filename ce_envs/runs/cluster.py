"""What a Dask cluster needs beyond `submit`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ce_envs.errors import InputError, MissingExtraError
from ce_envs.progress import notify
from ce_envs.runs.isolation import Caller, stop_workers
from ce_envs.runs.snapshot import Snapshot

PATIENCE = 20.0
"""The seconds for which a cluster that has lost its last worker may get another."""


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise MissingExtraError.of("Dask", "dask") from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error
    with client:
        yield client


def _identity(snapshot: Snapshot) -> Snapshot:
    return snapshot


class Cluster:
    """A Dask client, and an executor that submits to it."""

    def __init__(self, client: Any, executor: Any) -> None:
        self.client, self.executor = client, executor
        self._shared: dict[str, Any] = {}
        self._had_workers = False
        self._empty_since: float | None = None

    @classmethod
    def behind(cls, executor: Any) -> "Cluster | None":
        """The cluster of a Dask client or of its executor; `None` for any other executor."""
        if distributed := sys.modules.get("distributed"):
            if isinstance(executor, distributed.Client):
                return cls(executor, executor.get_executor(pure=False))
            if isinstance(executor, distributed.cfexecutor.ClientExecutor):
                return cls(executor._client, executor)
        return None

    def share(self, snapshot: Snapshot) -> Any:
        """A future that stands for the snapshot, which then goes to each machine once."""
        if snapshot.key not in self._shared:
            self._shared[snapshot.key] = self.client.submit(_identity, snapshot, pure=False)
        return self._shared[snapshot.key]

    def threads(self) -> int:
        """How many threads its workers have now."""
        with suppress(Exception):  # `trouble` reports a scheduler that is gone.
            return int(sum(self.client.nthreads().values()))
        return 0

    def note_answer(self) -> None:
        """Note that a run has come back, so there was a worker."""
        self._had_workers, self._empty_since = True, None

    def trouble(self) -> str | None:
        """Why the remaining runs will never come back. A cluster that is still starting has no trouble."""
        try:
            if self.client.nthreads():
                self.note_answer()
                return None
            if self._empty_since is None:
                self._empty_since = time.monotonic()
                self._had_workers = self._had_workers or self._last_worker_died()
                limit = f" for {PATIENCE:g} s" if self._had_workers else ""
                notify(f"The Dask cluster has no workers. Waiting{limit} for one.")
        except Exception as error:  # Dask has several ways to say that the connection is gone.
            return f"the Dask scheduler is gone ({error})"
        if self._had_workers and time.monotonic() - self._empty_since > PATIENCE:
            return "the Dask cluster has no workers left"
        return None

    def _last_worker_died(self) -> bool:
        """An adaptive cluster retires its workers between jobs, and will ask for more."""
        events = [event for _, event in self.client.get_events("all") if isinstance(event, dict)]
        removals = [event for event in events if event.get("action") == "remove-worker"]
        return bool(removals) and not removals[-1].get("expected")

    def release(self, caller: Caller) -> None:
        """End the caller's worker processes on every machine."""
        self._shared.clear()
        with suppress(Exception):  # Workers that cannot be reached end when they have been idle a while.
            self.client.run(stop_workers, caller, on_error="ignore", callback_timeout=5)
