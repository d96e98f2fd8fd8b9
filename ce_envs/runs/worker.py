"""The process in which runs happen. It reads pickled requests, and answers each with lines of JSON."""

import faulthandler
import json
import os
import pickle
import sys
import threading
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any, TextIO

import numpy as np

from ce_envs.errors import StateError
from ce_envs.runs.failures import failure_of
from ce_envs.runs.libraries import LIBRARIES
from ce_envs.runs.restoring import MODULES
from ce_envs.runs.snapshot import Snapshot
from ce_envs.sources import source_digest


def _restore(snapshot: Snapshot, environment: dict[str, str], paths: list[str]) -> Callable[..., Any]:
    """The snapshot's function, in a process that is again as the caller's was."""
    if snapshot.library != source_digest():
        raise StateError(
            "the worker's ce_envs is not the caller's: install the same one, and restart after an upgrade"
        )
    snapshot.surroundings.enter(environment, paths)
    # A value that cannot be pickled can be made new only by importing its module again.
    MODULES.prepare(snapshot.modules, snapshot.withheld, snapshot.packages, bool(snapshot.uncopied))
    snapshot.surroundings.enter(environment, paths)  # The caller may have undone what the imports set.
    _, function = pickle.loads(snapshot.pickled)
    return function  # type: ignore[no-any-return]


def _play(function: Callable[..., Any], arguments: Any, time_limit: float, answers: TextIO) -> str:
    print(json.dumps({"status": "started"}), file=answers)
    # This works even while the agent holds the GIL.
    faulthandler.dump_traceback_later(min(time_limit, threading.TIMEOUT_MAX / 2), file=answers)
    try:
        return json.dumps(
            {"status": "ok", **function(*arguments)}, allow_nan=False, default=np.ndarray.tolist
        )
    finally:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    """Play runs until the parent closes the pipe."""
    # Take the pipes for ourselves, so that an agent may print or read without breaking them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(answers)
    sys.meta_path.insert(0, MODULES)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), LIBRARIES)
    paths, output = list(sys.path), sys.stdout
    while requests.peek(1):
        news, arguments, time_limit = pickle.load(requests)
        if news is not None:
            snapshot, environment = news
        try:
            function = _restore(snapshot, environment, paths)
            answer = _play(function, pickle.loads(arguments), time_limit, answers)
        except BaseException as error:
            answer = json.dumps(failure_of(error))
        if MODULES.demanded:  # Even if the agent caught the exception.
            answer = json.dumps({"status": "needs", "module": MODULES.demanded})
        output.flush()
        print(answer, file=answers)
    os._exit(0)  # An agent may have left threads running.


if __name__ == "__main__":
    main()
