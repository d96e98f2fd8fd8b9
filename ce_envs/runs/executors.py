"""Sending runs to local processes, a Dask cluster or any other executor, and collecting their outcomes."""

import concurrent.futures
import pickle
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, NamedTuple

from ce_envs.errors import InputError, StateError, check_integer, check_number
from ce_envs.match.batch import usable_cores
from ce_envs.progress import notify
from ce_envs.runs import guardian
from ce_envs.runs.cluster import Cluster, connect
from ce_envs.runs.failures import failure
from ce_envs.runs.isolation import TIME_LIMIT, Caller, Task, run_isolated, stop_workers
from ce_envs.runs.restoring import MODULES
from ce_envs.runs.snapshot import take_snapshot
from ce_envs.runs.store import Record

_CHECK_SECONDS = 1.0
"""How often a wait looks at the cluster. On Windows, Ctrl-C is also noticed only then."""


class Program:
    """A function that returns a run's numbers, as the caller has it now. Every call starts from that state.

    Args:
        packages: Installed packages whose state is copied, as that of the user's own modules is.
    """

    def __init__(self, function: Callable[..., Record], packages: Collection[str] = ()) -> None:
        self._function, self._packages = function, packages
        self.snapshot = take_snapshot(function, packages)
        self.group = tuple(sorted(self.snapshot.modules))

    def include(self, module: str) -> None:
        """Add a module that a run imported to the snapshot."""
        if module in self.snapshot.withheld:
            self.snapshot = take_snapshot(self._function, self._packages, [*self.snapshot.modules, module])


class Call(NamedTuple):
    """A program, and arguments that hold none of the user's code. Its time limit is that of `runs` runs."""

    program: Program
    arguments: tuple[Any, ...]
    runs: int = 1


class LocalCall(NamedTuple):
    """Runs of our own compiled code, which needs no isolation, for a thread of a local pool.

    The function must keep its own time limit, and end soon after the event that it is given is set.
    """

    function: Callable[[Event], Record]
    runs: int


class Pool:
    """Somewhere to play runs. `open_pool` makes one.

    Args:
        threads: The size of the executor, if it is the pool's own and has threads of this process.
    """

    def __init__(self, executor: Any, time_limit: float, threads: int | None = None) -> None:
        self.is_local, self._threads, self._closed = threads is not None, threads, Event()
        self._cluster = Cluster.behind(executor)
        self._executor = self._cluster.executor if self._cluster else executor
        self._caller, self.time_limit = Caller(), time_limit
        self._futures: set[Any] = set()
        self._mentioned: set[str] = set()
        self._trouble: str | None = None

    @property
    def size(self) -> int:
        """How many calls it plays at once, as far as it can tell."""
        return self._threads or (self._cluster and self._cluster.threads()) or usable_cores()

    def outcomes(self, calls: Sequence[Call | LocalCall]) -> Generator[tuple[int, Record], None, None]:
        """Each call's index and outcome, as it finishes. A run that is lost comes back as a failure."""
        # Dask's futures know no `concurrent.futures.as_completed`.
        finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()
        waiting = set(range(len(calls)))
        for index, call in enumerate(calls):
            self._submit(index, call, finished)
        while waiting and not (self._trouble and finished.empty()):
            try:
                index, future = finished.get(timeout=_CHECK_SECONDS)
            except Empty:
                self._trouble = self._cluster.trouble() if self._cluster else None
                continue
            outcome, call = self._outcome(future), calls[index]
            if outcome["status"] == "needs" and isinstance(call, Call):
                call.program.include(outcome["module"])
                self._submit(index, call, finished)
            else:
                waiting.remove(index)
                yield index, outcome
        if waiting:
            notify(f"{sum(calls[index].runs for index in waiting):,} runs were not played: {self._trouble}.")
        for index in sorted(waiting):
            yield index, failure(str(self._trouble))

    def _submit(self, index: int, call: Call | LocalCall, finished: SimpleQueue[tuple[int, Any]]) -> None:
        if self._trouble:
            return
        future = self._executor.submit(*self._work(call))
        self._futures.add(future)
        future.add_done_callback(lambda done: finished.put((index, done)))

    def _work(self, call: Call | LocalCall) -> tuple[Any, ...]:
        """The function that the executor is to call, and its arguments."""
        if isinstance(call, LocalCall):
            return call.function, self._closed
        snapshot = call.program.snapshot
        if unmentioned := [name for name in snapshot.uncopied if name not in self._mentioned]:
            self._mentioned.update(unmentioned)
            notify(f"Each run imports these anew, since they cannot be pickled: {', '.join(unmentioned)}.")
        task = Task(
            self._caller, call.program.group, pickle.dumps(call.arguments), self.time_limit * call.runs
        )
        return run_isolated, task, self._cluster.share(snapshot) if self._cluster else snapshot

    def _outcome(self, future: Any) -> Record:
        self._futures.discard(future)
        if self._cluster:
            self._cluster.note_answer()
        try:
            return dict(future.result())
        except Exception as error:
            return failure(f"the executor lost this run: {error!r}")

    def close(self) -> None:
        """Cancel the runs that are left, and end every worker process."""
        self._closed.set()
        running = [future for future in self._futures if not (future.done() or future.cancel())]
        stop_workers(self._caller)
        if self._cluster:
            self._cluster.release(self._caller)
        elif not isinstance(self._executor, concurrent.futures.ThreadPoolExecutor):
            self._stop_workers_elsewhere(running)

    def _stop_workers_elsewhere(self, running: list[Any]) -> None:
        """An executor cannot call a function in each of its processes, but all of them can see a file."""
        with suppress(OSError):
            self._caller.stop_file.touch()
            for polls in range(30):
                time.sleep(guardian.POLL_SECONDS)
                if polls >= 3 and all(future.done() for future in running):
                    self._caller.stop_file.unlink()
                    break


@contextmanager
def open_pool(
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Any = None,
    time_limit: float = TIME_LIMIT,
) -> Iterator[Pool]:
    """A pool of local processes, of a Dask scheduler's workers, or of another executor's.

    Args:
        workers: How many local processes; by default, one for each core that this process may use.
        scheduler: The address of a Dask scheduler.
        executor: Anything with the `submit` of `concurrent.futures`.
        time_limit: The seconds after which a run counts as failed.
    """
    if MODULES.sources:  # A module that evaluates when it is imported must not do so again in each worker.
        raise StateError("runs cannot be started from inside a worker")
    check_number("time_limit", time_limit, 1e-3, 1e8)
    if sum(way is not None for way in (workers, scheduler, executor)) > 1:
        raise InputError("give only one of workers, scheduler and executor")
    with ExitStack() as stack:
        threads = None
        if scheduler is not None:
            executor = stack.enter_context(connect(scheduler))
        elif executor is None:
            threads = usable_cores() if workers is None else check_integer("workers", workers, 1, 4096)
            executor = stack.enter_context(concurrent.futures.ThreadPoolExecutor(threads))
        pool = Pool(executor, time_limit, threads)
        stack.callback(pool.close)
        yield pool
