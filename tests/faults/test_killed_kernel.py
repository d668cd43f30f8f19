"""A kernel that dies at any moment loses no finished step, runs no tool twice and leaves no process."""

import itertools
from contextlib import contextmanager

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.project.threads.store import ThreadStore
from tests.faults import errand
from tests.faults.moments import pick, seeds
from tests.support.kernel import Kernel
from tests.support.projects import put
from tests.support.scripted import call
from tests.support.waiting import wait_for
from tests.support.workers import KILLED


def check_after_a_kill(folder, model, workers):
    seen = list(model.requests)
    workers.run(errand.finish_in_a_new_kernel, folder)
    failed = [result.text for result in errand.check(folder, model, seen=seen) if result.is_error]
    assert len(failed) <= 1 and all(text.startswith("Outcome unknown") for text in failed)


@pytest.mark.parametrize("seed", seeds(0.75))
def test_at_a_random_moment(folder, model, workers, moments, seed):
    assert workers.run(errand.run_until, folder, pick(moments, seed)) == KILLED
    check_after_a_kill(folder, model, workers)


@pytest.mark.parametrize("seed", seeds(0.05))
def test_a_real_kernel_at_a_random_moment(folder, model, workers, moments, seed):
    moment = pick([each for each in moments if each.startswith(("store.py", "loop.py", "calls.py"))], seed)
    notebook = put(folder / "analysis.ipynb", "{}")
    with Kernel(folder, {"PYTHONPATH": errand.ROOT, "JPY_SESSION_NAME": str(notebook)}) as kernel:
        kernel.run("from tests.faults import errand, moments")
        with pytest.raises(AssertionError, match="the kernel died"):
            kernel.run(f"with moments.watching(errand.SAVING, {moment}):\n    %agent --auto {errand.REQUEST}")
    check_after_a_kill(folder, model, workers)


def test_a_running_command_ends_with_the_kernel(folder, service, workers):
    service.say(call("shell", command="trap '' TERM HUP; sleep 600 & touch started; wait"))
    kernel = workers.start(errand.run_until, folder)
    wait_for((folder / "started").exists)
    kernel.process.kill()
    wait_for(lambda: not errand.processes_in(folder), seconds=10)


def stop_as_a_write_ends(folder, number):
    session, write, writes = errand.begin(folder), ThreadStore._transaction, itertools.count()

    @contextmanager
    def write_then_stop(store, kind="DEFERRED"):
        with write(store, kind) as database:
            yield database
        if kind == "IMMEDIATE" and next(writes) == number:
            raise KeyboardInterrupt

    ThreadStore._transaction = write_then_stop
    with pytest.raises(KeyboardInterrupt):
        session.send(Ask(errand.REQUEST, auto=True))
    errand.finish(session)


@pytest.mark.parametrize("number", [0, 1, 2, 3, 15], ids=["message", "reply", "start", "result", "answer"])
def test_stop_while_a_step_is_saved(folder, model, workers, number):
    """A write waits for the disk, and a signal that comes meanwhile is handled just after it."""
    workers.run(stop_as_a_write_ends, folder, number)
    errand.check(folder, model, seen=model.requests)
