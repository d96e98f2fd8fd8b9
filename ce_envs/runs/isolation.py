"""Playing a run where it can hang or crash without taking anything else along.

Whichever executor a run goes to, it is passed on to a worker process there. The worker is a plain
subprocess, because `multiprocessing` may not start one from a Dask worker and cannot stop a single task.
"""

import json
import os
import pickle
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from ce_envs.runs import guardian
from ce_envs.runs.failures import failure, time_limit_passed
from ce_envs.runs.snapshot import Snapshot
from ce_envs.runs.store import Record

TIME_LIMIT = 600
"""The seconds that a run may take by default."""
_LOADING_LIMIT = 600
_IDLE_LIMIT = 10
"""A worker that gets no run for this many seconds ends: its caller, on another machine, may have died."""
_TRACEBACK_DELAY = 0.5
"""A worker writes its traceback at the time limit, and gets this long to do so."""

# In a group of its own, a child does not get the terminal's Ctrl-C: its parent decides when it ends.
_OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


@dataclass(frozen=True)
class Caller:
    """One batch of runs and the process that asked for it, so that workers can end when it has."""

    key: str = field(default_factory=lambda: secrets.token_hex(8))
    host: str = field(default_factory=socket.gethostname)
    process_id: int = field(default_factory=os.getpid)
    temporary_folder: str = field(default_factory=tempfile.gettempdir)

    @property
    def stop_file(self) -> Path:
        """Creating this file ends the batch's workers on the caller's machine, whoever started them."""
        return Path(self.temporary_folder, f"ce_envs-{self.key}.stop")


@dataclass(frozen=True)
class Task:
    """A run, in a form that any executor can carry without importing the agent.

    Attributes:
        caller: Who asked for it.
        group: Tasks share a worker only within a group, because imports change a process for good.
        arguments: The pickled arguments for the snapshot's function.
        time_limit: The seconds after which it counts as failed.
    """

    caller: Caller
    group: tuple[str, ...]
    arguments: bytes
    time_limit: float


class _Worker:
    def __init__(self, task: Task, snapshot: Snapshot) -> None:
        self.caller, self.group, self.stopped = task.caller, task.group, False
        self._snapshot_key: str | None = None
        self._idle_since: float | None = None
        self._stopping = threading.Lock()
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self._crash_report = b""
        paths = {"PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ce_envs.runs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=snapshot.surroundings.environment(os.environ) | paths,
            **_OWN_GROUP,
        )
        self._handle = psutil.Process(self._process.pid)
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", guardian.__file__, str(os.getpid()), str(self._process.pid)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env={**os.environ, **paths},
            **_OWN_GROUP,
        )
        for job in self._listen, self._watch:
            threading.Thread(target=job, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(b'{"status"') and line.endswith(b"\n"):
                    self._answers.put(line)
                else:
                    self._crash_report += line
        self._answers.put(b"")

    def _watch(self) -> None:
        """Stop the worker when nobody will send it another run, or read its answer."""
        caller = None
        if self.caller.host == socket.gethostname():
            with suppress(psutil.Error):
                caller = psutil.Process(self.caller.process_id)
        while not self.stopped:
            if (caller and not guardian.is_alive(caller)) or self.caller.stop_file.exists():
                stop_workers(self.caller)
            with _lock:
                if self._idle_since and time.monotonic() - self._idle_since > _IDLE_LIMIT:
                    self.stop()
            time.sleep(guardian.POLL_SECONDS)

    def claim(self, task: Task) -> bool:
        """Whether this worker can take the task. If so, it is no longer idle."""
        self._idle_since = None
        alive = not self.stopped and self._process.poll() is None
        return alive and (self.caller, self.group) == (task.caller, task.group)

    def run(self, task: Task, snapshot: Snapshot) -> Record:
        assert self._process.stdin is not None
        news = None
        if snapshot.key != self._snapshot_key:
            news = snapshot, snapshot.surroundings.environment(os.environ)
        self._snapshot_key, self._crash_report = snapshot.key, b""
        with suppress(OSError, ValueError):  # A worker that has died is reported below.
            pickle.dump((news, task.arguments, task.time_limit), self._process.stdin)
            self._process.stdin.flush()
        answer = self._next_answer(_LOADING_LIMIT)
        if answer["status"] == "started":
            answer = self._next_answer(task.time_limit)
        self._idle_since = time.monotonic()
        return answer

    def _next_answer(self, seconds: float) -> Record:
        deadline, line = time.monotonic() + seconds, None
        with suppress(Empty):
            line = self._answers.get(timeout=min(seconds + _TRACEBACK_DELAY, threading.TIMEOUT_MAX))
        if line and time.monotonic() <= deadline:
            return dict(json.loads(line))
        if line == b"":
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # For its own exit code.
        self.stop()
        traceback = self._crash_report.decode(errors="replace") or None
        if line == b"":
            return failure(f"the agent's process died with exit code {self._process.returncode}", traceback)
        return time_limit_passed(seconds, traceback)

    def stop(self) -> None:
        with self._stopping:
            if not self.stopped:
                guardian.kill_tree(self._handle)
                self._guardian.kill()
                for process in self._process, self._guardian:
                    process.wait()
                with suppress(OSError):
                    assert self._process.stdin is not None
                    self._process.stdin.close()
                self.stopped = True


_workers: dict[int, _Worker] = {}
"""Each executor thread keeps its worker between runs, which saves starting Python for each."""
_ended: set[str] = set()
"""The keys of the callers that want no more runs."""
_lock = threading.Lock()


def _start_afresh() -> None:
    global _lock
    _lock = threading.Lock()
    _workers.clear()


if sys.platform != "win32":  # A forked pool must not inherit our workers, or a held lock.
    os.register_at_fork(after_in_child=_start_afresh)


def run_isolated(task: Task, snapshot: Snapshot) -> Record:
    """The run's numbers, or the cause of its failure."""
    thread = threading.get_ident()
    with _lock:
        if task.caller.key in _ended or task.caller.stop_file.exists():
            return failure("the run was cancelled")
        worker = _workers.get(thread)
        if worker is None or not worker.claim(task):
            if worker is not None:
                worker.stop()
            worker = _workers[thread] = _Worker(task, snapshot)
    return worker.run(task, snapshot)


def stop_workers(caller: Caller) -> None:
    """End the workers that this process keeps for a caller, and start no more for it."""
    with _lock:
        _ended.add(caller.key)
        for thread, worker in list(_workers.items()):
            if worker.caller == caller:
                _workers.pop(thread).stop()
