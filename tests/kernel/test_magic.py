import json
import os
import threading

import pytest

from tests.support.kernel import Kernel
from tests.support.scripted import Reply, ScriptedService, call, python


def test_loading_is_light_and_can_be_repeated(folder, home):
    with Kernel(folder) as kernel:
        for line in ("%reload_ext localcode", "%load_ext localcode_jupyter", "%reload_ext localcode_jupyter"):
            assert kernel.run(line).ok
        kernel.run("import sys, psutil")
        assert (
            kernel.value("[name for name in ('pydantic', 'httpx', 'llama_cpp') if name in sys.modules]") == []
        )
        assert kernel.value("psutil.Process().children()") == []
        assert "/resume" in kernel.run("%agent /help").text
    assert not list(folder.iterdir()) and not home.exists()


def test_a_message_reaches_the_model_untouched(kernel, service, folder):
    skill = folder / ".agents/skills/weekly-report/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Reports.\n---\nSum by day.")
    body = '>>> {"a": 1} {x} $x\n    what\'s df?\n%time !ls'
    cells = {
        f"%%agent\n{body}": body,
        "%%agent --plan hello": "hello",
        "%%agent --auto first line\nsecond line": "first line\nsecond line",
        "# a comment\n\n%%agent\nwhy?": "why?",
        "%agent what's in {df} and $df?": "what's in {df} and $df?",
        "if True:\n    %agent what is df?\npass": "what is df?",
        "%agent /data/orders.csv looks wrong": "/data/orders.csv looks wrong",
        "$weekly-report --auto for week 12\nplease": "$weekly-report for week 12\nplease",
    }
    service.otherwise = "Fine."
    for source, message in cells.items():
        run = kernel.run(source)
        assert run.ok, run.error
        assert service.last("user").split("\n\n")[-1] == message
    assert "Sum by day." in service.last("user")
    assert kernel.run('text = """\n%agent why?\n"""').ok and kernel.value("text") == "\n%agent why?\n"


def test_a_reply_streams_and_ends_as_plain_markdown(kernel, service, folder):
    (folder / "notes.txt").write_text("contents of a file")
    service.say(
        Reply(
            "Let me look.",
            (("python", {"code": "print('hi')\n6 * 7"}),),
            thinking="private thought",
            pause=0.1,
        ),
        call("read", path="notes.txt"),
        call("edit", path="notes.txt", old="a file", new="the file"),
        call("memory", action="add", content="a remembered thing"),
        Reply("It is **42**, or $5 to $9.", pause=0.1),
    )
    run = kernel.run("%%agent --auto --to answer\nGo")
    assert any("<details><summary>Thinking" in text for text in run.passing)
    assert any("It is *" in text and "to" not in text.partition("It is *")[2] for text in run.passing)
    saved = json.dumps(run.outputs)
    for private in ("private", "contents of", "a remembered thing", "widget"):
        assert private not in saved
    assert (
        run.text.index("Let me look.")
        < run.text.index("6 * 7")
        < run.text.index("hi\n")
        < run.text.index("**42**")
    )
    assert kernel.value("answer") == "It is **42**, or $5 to $9."


def test_a_fast_stream_is_sent_in_batches(kernel, service):
    service.say("word " * 3000)
    run = kernel.run("%agent Talk")
    assert run.text.count("word") == 3000 and len(run.passing) < 500


def test_the_agents_code_runs_as_a_cell_would(kernel, service):
    code = (
        "import asyncio, logging, subprocess, threading, matplotlib.pyplot as plt\n"
        "await asyncio.sleep(0)\n!echo from a command\n%pwd\nlogging.warning('from a log')\n"
        "subprocess.run(['echo', 'from a child'])\n"
        "plt.plot([1, 2])\nthreading.current_thread().name"
    )
    service.say(python(code), python("1 / 0"), "Done.")
    kernel.run("'mine'")
    run = kernel.run("%agent --auto Go")
    result = service.requests[1]["messages"][3]["content"]
    for part in ("from a command", "from a log", "from a child", "'MainThread'", "[a figure was shown]"):
        assert part in result
    assert service.last("tool") == "Line 1: 1 / 0\nZeroDivisionError: division by zero"
    assert run.ok and any("image/png" in output.get("data", {}) for output in run.outputs)
    assert not any(output["output_type"] == "error" for output in run.outputs)
    assert kernel.value("(_, len(In))") == ("mine", 5)


def test_what_an_earlier_cells_thread_prints_is_not_the_agents(kernel, service):
    kernel.run("import threading; go = threading.Event()")
    kernel.run("noisy = threading.Thread(target=lambda: go.wait() and print('noise')); noisy.start()")
    service.say(python("go.set(); noisy.join(); print('signal')"), "Done.")
    kernel.run("%agent --auto Go")
    assert service.last("tool") == "signal"


def test_typed_answers(kernel, service):
    service.say(python("x = 1"), python("y = 2"), "Done.")
    run = kernel.run("%agent Go", answers=["", "y", "a smaller number, please"])
    assert (
        run.prompts[0]
        == "The agent wants to run Python\n[y] Allow once  [a] Allow for this thread  [n] Deny  > "
    )
    assert kernel.value("('x' in globals(), 'y' in globals())") == (True, False)
    assert service.last("tool").endswith("They say: a smaller number, please")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("%agent Go", "nobody can be asked here"),
        ("%agent --quick Go", "--quick is not a flag"),
        ("%agent --to 1x Go", "--to needs the name of a variable"),
        ("%agent /treads", "Did you mean /threads?"),
        ("%agent /config reasoning_effort most", "Use low, medium, high or max"),
        ("$no-such-skill", "There is no skill $no-such-skill"),
        ("%%agent\n", "The message is empty"),
    ],
)
def test_a_failure_is_one_short_message(shared, source, message):
    kernel, service = shared
    service.otherwise = python("x = 1")
    run = kernel.run(source)
    assert not run.ok and message in run.error and len(run.reply["traceback"]) == 1


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    service, folder = ScriptedService(), tmp_path_factory.mktemp("shared")
    with Kernel(folder, {**service.environment, "HOME": str(tmp_path_factory.mktemp("user"))}) as kernel:
        yield kernel, service
    service.close()


def test_interrupt_stops_a_reply_code_a_command_and_a_question(kernel, service):
    hold = threading.Event()
    waits = [
        (Reply("started", hold=hold), "--auto"),
        (python("import time; print('STAR' + 'TED'); time.sleep(600)"), "--auto"),
        (python("!echo STAR''TED; sleep 600"), "--auto"),
        (call("shell", command="echo STAR''TED; sleep 600"), "--auto"),
        (python("1"), ""),
    ]

    def interrupt_once_started(run):
        if started := "started" in run.text.lower() or run.prompts:
            kernel.interrupt()
        return started

    for reply, flag in waits:
        service.say(reply)
        run = kernel.run(f"%agent {flag} Wait", answers=[], watch=interrupt_once_started, timeout=30)
        assert run.error.startswith("Stopped."), reply
    hold.set()
    service.say("Back.")
    assert kernel.run("%agent Hello").text == "Back." and not service.faults


def test_the_last_error_goes_with_the_next_message(kernel, service):
    service.otherwise = "Fine."
    kernel.run("{}['amount']")
    kernel.run("%agent Why?")
    assert "{}['amount']\n```\nKeyError: 'amount'" in service.last("user")
    kernel.run("%agent And now?")
    assert service.last("user") == "And now?"


def test_the_project_stays_the_notebooks_folder(folder, service, tmp_path):
    (folder / "analysis.ipynb").write_text("{}")
    (folder / "AGENTS.md").write_text("Report in euros.")
    service.say("Fine.")
    with Kernel(tmp_path, {"JPY_SESSION_NAME": str(folder / "analysis.ipynb")}) as kernel:
        kernel.run("import os; os.chdir('user')")
        kernel.run("%agent Hello", answers=[])
    assert "Report in euros." in service.last("system") and f"the project is in {folder}" in service.last(
        "user"
    )
    assert (folder / ".localc/metadata.sqlite3").exists()


def test_tab_completes_skills_and_commands(kernel, folder):
    skill = folder / ".agents/skills/weekly-report/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Reports.\n---\n")
    for typed, whole in {
        "$week": "$weekly-report",
        "%%agent\nuse $weekly-r": "%%agent\nuse $weekly-report",
        "%agent /thr": "%agent /threads",
    }.items():
        content = kernel.client.complete(typed, reply=True)["content"]
        assert [typed[: content["cursor_start"]] + match for match in content["matches"]] == [whole]


def test_a_crash_in_mid_call_leaves_an_unknown_outcome_that_is_not_run_again(folder, service):
    service.say(python("open('ran', 'a').write('x')\nimport os; os._exit(1)"), "I will check.")
    with Kernel(folder) as kernel, pytest.raises(AssertionError, match="the kernel died"):
        kernel.run("%agent --auto Go")
    with Kernel(folder) as kernel:
        assert kernel.run("%agent --auto /resume").text == "I will check."
    assert service.last("tool").startswith("Outcome unknown") and (folder / "ran").read_text() == "x"


def test_messy_work_then_restart_and_run_all(folder, service):
    (folder / "sales.csv").write_text("region,amount\nNorth,10\nSouth,32\n")
    load = "import pandas as pd\ndf = pd.read_csv('sales.csv')\nruns = []"
    cells = {"total": "%agent What is the total?", "tax": "%%agent\nAdd a tax column"}
    service.say(python("df['tax'] = df.amount / 10; runs.append(0)"), "Added.")
    service.say(python("df.amont.sum()"), python("total = df.amount.sum(); print(total)"), "It is 42.")
    with Kernel(folder) as kernel:
        for source in ("total = 'scratch'", load, "df.nonsense", "peek = df.head()"):
            kernel.run(source)
        kernel.run(cells["tax"], cell_id="tax", answers=["a"])
        kernel.run("1 / 0")
        kernel.run(cells["total"], cell_id="total", answers=[])

    def run_all():
        with Kernel(folder) as kernel:
            kernel.run(load)
            texts = [kernel.run(cells[name], cell_id=name).text for name in ("tax", "total")]
            assert kernel.value("runs") == [0]
        return "\n".join(texts)

    text = run_all()
    assert "It is 42." in text and text.count("Replayed") == 2 and len(service.requests) == 5
    (folder / "sales.csv").write_text("region,amount\nNorth,11\nSouth,32\n")
    service.say("Added.", "It is 43.")
    text = run_all()
    assert "It is 43." in text and "It is 42." not in text


def test_exit_ends_the_agents_code_and_not_the_kernel(kernel, service):
    service.say(python("kept = 1\nexit()\nkept = 2"), "Left.")
    run = kernel.run("%agent --auto Leave")
    assert run.ok and not run.reply["payload"] and kernel.value("kept") == 1


def test_autoreload_reaches_the_agents_code(kernel, service, folder):
    (folder / "rates.py").write_text("def rate(): return 1\n")
    os.utime(folder / "rates.py", (1e9, 1e9))
    kernel.run("%load_ext autoreload\n%autoreload 2\nimport rates")
    service.say(call("edit", path="rates.py", old="return 1", new="return 22"), python("rates.rate()"), "22.")
    assert kernel.run("%agent --auto Raise it").ok and service.last("tool") == "22"
