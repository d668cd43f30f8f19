import os
import signal
import time

import psutil
import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.masking import MASK
from localcode_jupyter.tools import shell
from localcode_jupyter.tools.shell import Shell
from tests.support.projects import bench_in, run

# The child ignores a polite request to end.
STUBBORN = "(trap '' TERM; echo $BASHPID; exec sleep 60) & wait"


def has_ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_a_command_starts_in_the_project_with_no_input(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = run(Shell(command="pwd; cat; echo wrong > /dev/stderr; exit 3"), bench_in(folder))
    assert (outcome.text, outcome.is_error) == (f"{folder}\nwrong\nExit code 3.", True)


def test_output_streams_in_whole_lines_and_characters(folder):
    shown = []

    def emit(output):
        shown.append(output["text"])
        (folder / "seen").touch()

    command = r"printf 'one\ncaf\303'; until [ -e seen ]; do sleep 0.01; done; printf '\251 \377'"
    assert run(Shell(command=command), bench_in(folder, emit=emit)).text == "one\ncafé \ufffd"
    assert shown == ["one\n", "café \ufffd"]


def test_the_model_gets_all_of_long_output_and_the_notebook_its_ends(folder):
    shown = []
    outcome = run(
        Shell(command="seq 100000"), bench_in(folder, emit=lambda output: shown.append(output["text"]))
    )
    assert outcome.text.split() == [str(n) for n in range(1, 100_001)]
    text = "".join(shown)
    assert len(text) < 23_000 and text.startswith("1\n") and text.endswith("100000\n") and "not shown" in text


@pytest.mark.parametrize("way", ["button", "interrupt"])
def test_stop_ends_the_whole_group(folder, way):
    pids = []

    def stop(output):
        pids.append(output["text"])
        bench.stop.set() if way == "button" else os.kill(os.getpid(), signal.SIGINT)

    bench = bench_in(folder, emit=stop)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run(Shell(command=STUBBORN), bench)
    signal.signal(signal.SIGINT, handler)
    assert len(pids) == 1 and has_ended(pids[0])


def test_the_time_limit_ends_the_whole_group_and_keeps_the_output(folder, monkeypatch):
    monkeypatch.setattr(shell, "TIME_LIMIT_SECONDS", 1)
    pid, ending = run(Shell(command=STUBBORN), bench_in(folder)).text.split("\n")
    assert "time limit" in ending and has_ended(pid)


def test_endless_output_is_stopped(folder, monkeypatch):
    monkeypatch.setattr(shell, "OUTPUT_LIMIT", 100_000)
    outcome = run(Shell(command="yes"), bench_in(folder))
    assert outcome.is_error and outcome.text.endswith("Send it to a file.") and len(outcome.text) < 200_000


def test_a_background_job_does_not_hold_the_call(folder):
    job = psutil.Process(int(run(Shell(command="sleep 60 & echo $!"), bench_in(folder)).text))
    assert job.status() != psutil.STATUS_ZOMBIE
    job.kill()


@pytest.mark.parametrize("command", [f"echo {MASK} > .env", " ", "a\0b"])
def test_what_cannot_be_meant_is_refused(folder, command):
    with pytest.raises(ToolError):
        Shell(command=command).plan(bench_in(folder))
