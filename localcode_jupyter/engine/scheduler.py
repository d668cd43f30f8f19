"""The one thread that runs the model, and the order in which it serves the jobs."""

import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field

from localcode_jupyter.engine.jobs import Job, Priority, Steps
from localcode_jupyter.engine.loading import LoadedModel
from localcode_jupyter.engine.speed import model_name
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress

TURN_SECONDS = 2.0
"""How long a job keeps the model while an equal one waits, beyond five times what getting it back costs."""
LONGEST_WAIT = 20.0
"""After this a background job gets a turn among the requests: a user may be waiting for its summary."""
QUIET_SECONDS = 0.25
"""Saving waits this long, since the next step of a turn often comes sooner."""


@dataclass(eq=False)
class _Entry:
    job: Job
    steps: Steps | None = None
    since: float = field(default_factory=time.monotonic)
    """When it began to wait, or to run."""

    @property
    def rank(self) -> Priority:
        overdue = self.job.priority == Priority.BACKGROUND and time.monotonic() - self.since > LONGEST_WAIT
        return Priority.REQUEST if overdue else self.job.priority


class Scheduler:
    def __init__(self) -> None:
        self.model: LoadedModel | None = None
        self._entries: list[_Entry] = []
        self._running: _Entry | None = None
        self._running_rank = Priority.REQUEST
        self._changed = threading.Condition()
        self._stopping = False

    @property
    def jobs(self) -> list[Job]:
        with self._changed:
            return [entry.job for entry in self._entries]

    def submit(self, job: Job) -> None:
        with self._changed:
            for other in self.jobs:
                if other.priority == Priority.READ_AHEAD and _supersedes(job, other):
                    other.continued = (job.file, job.thread) == (other.file, other.thread)
                    other.cancelled = True
                other.outranked = other.outranked or job.priority < other.priority
            if any(other.priority <= job.priority and not other.cancelled for other in self.jobs):
                job.send(Progress("Waiting for the model, which is busy with another request"))
            self._entries.append(_Entry(job))
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            for job in self.jobs:
                job.cancelled = True
            self._changed.notify()

    def serve(self, idle_seconds: float) -> None:
        """Serve until stopped, or until there has been no job for `idle_seconds`."""
        while self._wait_for_work(idle_seconds):
            for entry in [entry for entry in self._entries if entry.job.cancelled]:
                self._end(entry)
            if entry_to_run := self._choose():
                self._step(entry_to_run)

    def close(self) -> None:
        for entry in list(self._entries):
            self._end(entry)
        self._unload()

    def _wait_for_work(self, idle_seconds: float) -> bool:
        if not self._has_work(QUIET_SECONDS):
            saving: Iterator[None] = self.model.context.save() if self.model else iter(())
            if not any(self._has_work(0) for _ in saving) and not self._has_work(idle_seconds):
                return False
        return not self._stopping

    def _has_work(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: bool(self._entries) or self._stopping, seconds)

    def _choose(self) -> _Entry | None:
        with self._changed:
            eligible = self._eligible()
            running = self._running
            if running and running in eligible and self._may_go_on(running, eligible):
                running.job.outranked = False
                return running
            if running:
                running.since, running.job.displaced = time.monotonic(), True
            self._running = min(eligible, key=lambda entry: (entry.rank, entry.since), default=None)
            if self._running:
                self._running_rank = self._running.rank
                self._running.since, self._running.job.outranked = time.monotonic(), False
            return self._running

    def _eligible(self) -> list[_Entry]:
        """Jobs that have begun hold on to their model, so they end before another is loaded."""
        begun = [entry for entry in self._entries if entry.steps]
        if begun and any(entry.job.file != begun[0].job.file for entry in self._entries):
            return begun
        return self._entries

    def _may_go_on(self, running: _Entry, eligible: list[_Entry]) -> bool:
        ranks = [entry.rank for entry in eligible if entry is not running]
        if not ranks or min(ranks) != self._running_rank:
            return not ranks or min(ranks) > self._running_rank
        return (
            running.job.catching_up
            or time.monotonic() - running.since < TURN_SECONDS + 5 * running.job.overhead
        )

    def _step(self, entry: _Entry) -> None:
        try:
            entry.steps = entry.steps or entry.job.steps(self._model_for(entry.job))
            next(entry.steps)
        except StopIteration:
            self._end(entry)
        except ModelError as error:
            self._end(entry, error)
        except Exception as error:  # noqa: BLE001  One request's fault must not end every kernel's.
            traceback.print_exc()
            self._end(entry, ModelError(f"The model host failed: {error!r}. Send the message again."))

    def _end(self, entry: _Entry, error: ModelError | None = None) -> None:
        if entry.steps:
            entry.steps.close()
        with self._changed:
            self._entries.remove(entry)
        if error:
            entry.job.send(error)
        entry.job.send(None)

    def _model_for(self, job: Job) -> LoadedModel:
        if not self.model or self.model.file != job.file:
            self._unload()
            label = f"Loading {model_name(job.file.path)}"
            job.send(Progress(label))
            self.model = LoadedModel(job.file, lambda fraction: job.send(Progress(label, fraction)))
        return self.model

    def _unload(self) -> None:
        model, self.model = self.model, None
        if model:
            model.context.save_now(to_the_end=True)
            model.close()


def _supersedes(job: Job, read_ahead: Job) -> bool:
    """Left in the queue, it would take the context away between each two steps of another thread's turn."""
    is_a_turn = job.priority == Priority.REQUEST and bool(job.thread)
    is_newer = job.priority == Priority.READ_AHEAD and job.thread == read_ahead.thread
    return is_a_turn or is_newer or job.file != read_ahead.file
