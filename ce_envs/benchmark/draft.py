"""`Draft`: an entry while its runs are played, and how it takes its place among the stored ones."""

import secrets
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from ce_envs.benchmark.division import division_fields, stated_pretraining
from ce_envs.benchmark.records import agree, entry_of, run_of, same_submission, what_happened
from ce_envs.benchmark.results import Results, conflicts
from ce_envs.benchmark.store import file_name, file_prefix, read_entries
from ce_envs.errors import InputError
from ce_envs.files import write_atomically
from ce_envs.progress import notify
from ce_envs.runs import store
from ce_envs.runs.identity import short_digest
from ce_envs.runs.store import Record

_MOST_REPLAYS = 5


class Draft:
    """An entry's records so far. Each goes to its file at once, so that an interruption loses none.

    A built-in agent's fingerprint is known in advance, and its file is carried on. Any other agent's is a
    digest of its results, so it writes to a file of its own, which is named for good when the draft closes.

    Attributes:
        header: The fields that its records share.
        records: The records, by run.
        reused: How many of them were stored before.
        earlier: The folder's entries with the same name, options, suite and track, newest first.
    """

    def __init__(self, header: Record, folder: Path | None) -> None:
        self._is_built_in = header["fingerprint"] is not None
        self.header = header | {"fingerprint": header["fingerprint"] or secrets.token_hex(6)}
        self.records: dict[tuple[str, int], Record] = {}
        self.reused = 0
        self.earlier: list[Results] = []
        self._folder, self._lock = folder, ExitStack()

    @property
    def file_name(self) -> str:
        """The name of its file."""
        return file_name(self.header)

    def open(self) -> None:
        """Take its file, waiting for any evaluation that has it, and read what is stored."""
        if self._folder is None:
            return
        path = self._folder / self.file_name
        if store.is_locked(path):
            notify(
                f"Another evaluation is playing {self.header['agent']} into {self._folder}. Waiting for it."
            )
        self._lock.enter_context(store.locked(path))
        stored = read_entries(path) if path.exists() else []
        if any(entry_of(entry.header) != entry_of(self.header) for entry in stored):
            raise InputError(f"{path} holds another entry's runs: move it away")
        if path.exists():  # Failed and half-written runs leave the file, to be played again.
            records = store.read(path, check=bool)
            self._reuse(record for record in records if record["status"] == "ok")
        if not self.records:
            with store.locked(self._folder / "entries"):
                self.earlier = [entry for entry in self._others().values() if entry.finished]

    def add(self, record: Record) -> None:
        """Keep a run that has just been played."""
        record = self.records[run_of(record)] = self._headed(record)
        if self._folder is not None:
            store.append(self._folder / self.file_name, record)

    def _headed(self, record: Record) -> Record:
        """A record under this header. What the factory declares of its training counts before the run's."""
        return self.header | record | self.header | division_fields(stated_pretraining([self.header, record]))

    def runs_to_replay(self) -> list[tuple[str, int]]:
        """A few of each earlier entry's runs, which must repeat before any of the others is reused."""
        chosen: set[tuple[str, int]] = set()
        for place, entry in enumerate(self.earlier):
            # One for each class of opponents: that with the most regret, since many agents have none.
            by_regret = sorted(entry.finished, key=lambda run: run["swap_regret"])
            telling = {run["kind"]: run_of(run) for run in by_regret}
            chosen.update(list(telling.values())[::-1][: min(_MOST_REPLAYS, (len(by_regret) + 1) // 2)])
            for other in self.earlier[:place]:  # And one that tells any two versions apart.
                chosen.update(conflicts(entry.records, other.records)[:1])
        return sorted(chosen)

    def resume(self) -> bool:
        """Reuse the runs of the earlier entry with which all the replayed ones agree, if there is one."""
        for entry in self.earlier:
            replayed = [run for run in entry.finished if run_of(run) in self.records]
            if replayed and all(agree(run, self.records[run_of(run)]) for run in replayed):
                self._reuse(run for run in entry.finished if run_of(run) not in self.records)
                return True
        return False

    def close(self) -> None:
        """Give the entry its fingerprint, and leave one file for equal results."""
        with ExitStack() as stack:
            if self._folder is not None and self.records:
                stack.enter_context(store.locked(self._folder / "entries"))
            stack.callback(self._lock.close)  # First, so that whoever closes next sees this entry.
            if self.records:
                self._settle()

    def _settle(self) -> None:
        others, own_file = self._others(), self.file_name
        obsolete = [path for path, entry in others.items() if _holds(self.records.values(), entry.finished)]
        if not self._is_built_in:
            pretraining = stated_pretraining(self.records[run] for run in sorted(self.records))
            alike = (each for each in others.values() if each.pretraining == pretraining)
            same = next((each for each in alike if _holds(each.records, self.records.values())), None)
            digest = short_digest(self.header["options"], what_happened(self.records.values()))
            self._rename(same.header["fingerprint"] if same else digest)
            if same:
                obsolete = [path for path in obsolete if others[path] is not same]
            else:
                self._write()
                obsolete = [path for path in obsolete if path.name != self.file_name]
            obsolete += [self._folder / own_file] if self._folder else []
        for path in obsolete:
            path.unlink(missing_ok=True)

    def _rename(self, fingerprint: str) -> None:
        self.header["fingerprint"] = fingerprint
        self.records = {run: record | {"fingerprint": fingerprint} for run, record in self.records.items()}

    def _reuse(self, records: Iterable[Record]) -> None:
        played = len(self.records)
        self.records |= {run_of(record): self._headed(record) for record in records}
        self.reused = len(self.records) - played
        self._write()

    def _write(self) -> None:
        if self._folder is not None:
            path, content = self._folder / self.file_name, store.encode(self.records.values())
            if not (path.exists() and path.read_bytes() == content):
                write_atomically(path, content)

    def _others(self) -> dict[Path, Results]:
        """The files of the same submission that nobody is writing, newest first."""
        found = {}
        for path in self._folder.glob(f"{file_prefix(self.header)}-*.jsonl") if self._folder else ():
            if path.name != self.file_name and not store.is_locked(path):
                with suppress(InputError):  # A damaged file is left for `load_results` to report.
                    entries = read_entries(path)
                    if len(entries) == 1 and same_submission(entries[0].header, self.header):
                        found[path] = entries[0]
        return dict(sorted(found.items(), key=lambda item: -item[0].stat().st_mtime))


def _holds(whole: Iterable[Record], part: Iterable[Record]) -> bool:
    """Whether every run of `part` is finished, and is in `whole` with the same results."""
    known = {run_of(record): record for record in whole}
    return all(run_of(record) in known and agree(record, known[run_of(record)]) for record in part)
