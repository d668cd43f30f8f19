"""Who gets the model, and when."""

import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from localcode_jupyter.engine import scheduler
from localcode_jupyter.engine.jobs import Job, Priority
from localcode_jupyter.engine.loading import ModelFile
from localcode_jupyter.errors import ModelError


class Counting(Job):
    """Logs its name at each step. `then` is submitted during its first."""

    def __init__(self, name, steps=3, priority=Priority.REQUEST, *, model="a", thread=None, then=()):
        super().__init__(ModelFile(Path(model), 0, 0, None), name if thread is None else thread)
        self.name, self.count, self.priority, self.then, self.events = name, steps, priority, list(then), []
        self.send = self.events.append

    def steps(self, model):
        for _ in range(self.count):
            while self.then:
                model.scheduler.submit(self.then.pop(0))
            model.log.append(self.name + "!" * self.outranked)
            yield


@pytest.fixture
def order(monkeypatch):
    def order(*jobs):
        queue, log = scheduler.Scheduler(), []
        context = SimpleNamespace(save=lambda: iter(()), save_now=lambda **_: None)
        parts = {"context": context, "close": lambda: None, "scheduler": queue, "log": log}
        monkeypatch.setattr(
            scheduler, "LoadedModel", lambda file, report: SimpleNamespace(file=file, **parts)
        )
        for job in jobs:
            queue.submit(job)
        thread = threading.Thread(target=queue.serve, args=(0,))
        thread.start()
        thread.join(30)
        return " ".join(log)

    monkeypatch.setattr(scheduler, "QUIET_SECONDS", 0)
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 1000)
    return order


def test_requests_queue_and_take_turns_once_one_has_run_long(order, monkeypatch):
    assert order(Counting("x"), Counting("y")) == "x x x y y y"
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 0)
    assert order(Counting("x"), Counting("y")) == "x y x y x y"


@pytest.mark.parametrize("priority", [Priority.BACKGROUND, Priority.READ_AHEAD])
def test_lesser_work_drops_its_batch_for_a_request_and_goes_on_afterwards(order, priority):
    assert order(Counting("x", 3, priority, then=[Counting("y", thread="")])) == "x! y y y x x"


@pytest.mark.parametrize("thread", ["x", "another"])
def test_a_turn_ends_all_reading_ahead_and_keeps_only_its_own_threads_batch(order, thread):
    ahead = Counting("x", 3, Priority.READ_AHEAD, then=[Counting("y", thread=thread)])
    assert order(ahead) == "x! y y y"
    assert ahead.continued == (thread == "x")


def test_a_summary_that_has_waited_long_gets_its_turn(order, monkeypatch):
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 0)
    assert order(Counting("x"), Counting("s", 1, Priority.BACKGROUND)) == "x x x s"
    monkeypatch.setattr(scheduler, "LONGEST_WAIT", 0)
    assert order(Counting("x"), Counting("s", 1, Priority.BACKGROUND)) == "x s x x"


def test_a_reply_ends_before_another_model_is_loaded(order, monkeypatch):
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 0)
    assert order(Counting("x", then=[Counting("y", model="b")])) == "x x x y y y"


def test_one_jobs_fault_is_told_to_it_alone(order):
    broken = Counting("x", steps=None)
    assert order(broken, Counting("y")) == "y y y"
    assert isinstance(broken.events[-2], ModelError)
