"""The `mcp` tool through the agent's loop, against real servers."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.errors import NobodyToAsk, ToolError
from localcode_jupyter.events import Answer, ToolFinished
from localcode_jupyter.providers import background
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.mcp import Mcp
from localcode_jupyter.tools.mcp_client import close_all
from localcode_jupyter.tools.mcp_config import read_configuration
from tests.support.asking import png
from tests.support.projects import WAYS_TO_SAVE, bench_in, opened, put, run
from tests.support.scripted import call
from tests.support.web import Site, json_reply

PROGRAM = str(Path(__file__).parents[1] / "support" / "mcp_server.py")
STDIO = {"command": sys.executable, "args": [PROGRAM, "stdio"]}
LEAVES_A_MARK = {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}


@pytest.fixture(autouse=True)
def no_server_is_left():
    yield
    background.run(close_all())
    assert not [child for child in psutil.Process().children() if "stdio" in child.cmdline()]


@contextmanager
def http_server():
    with subprocess.Popen([sys.executable, PROGRAM, "http"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def address():
    with http_server() as address:
        yield address


def configure(folder, **servers):
    return put(folder / "mcp.json", json.dumps({"mcpServers": servers}, indent=2))


@pytest.fixture
def use(session, service):
    def use(auto=True, **arguments):
        service.script[:] = [call("mcp", **arguments), "Done."]
        session.send(Ask("Use the ledger", auto=auto))
        return session.user.shown(ToolFinished)[-1].result

    return use


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_the_agent_lists_and_calls_tools(use, home, folder, address, transport):
    ways = {
        "stdio": STDIO,
        "http": {"url": f"{address}/mcp"},
        "sse": {"type": "sse", "url": f"{address}/sse"},
    }
    configure(home, ledger=ways[transport])
    assert "Server ledger:\n- add(a, b?): Add two numbers." in use().text
    assert '"required": ["a"]' in use(server="ledger").text
    assert use(server="ledger", tool="add", arguments={"a": 2, "b": 40}).text == "42"
    assert use(tool="add", arguments='{"a": 6}').text == "7"
    assert use(tool="pid").text == use(tool="pid").text
    assert use(tool="picture", arguments={"path": str(put(folder / "a.png", png()))}).images
    wrong = use(tool="add", arguments={"a": "two"})
    assert wrong.is_error
    assert '"required": ["a"]' in wrong.text
    assert "has no tool 'sum'. It has:\n- add" in use(tool="sum").text


def test_headers_take_variables_and_no_proxy_is_used_for_loopback(use, home, address, monkeypatch):
    with Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("TEAM", "blue")
        configure(home, ledger={"url": f"{address}/mcp", "headers": {"X-Team": "${TEAM}-${FLOOR:-3}"}})
        assert use(tool="header", arguments={"name": "x-team"}).text == "blue-3"
    assert not proxy.visits


def test_a_server_gets_its_own_variables_and_none_of_our_keys_and_follows_its_file(use, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    for level in (1, 2):
        configure(home, ledger=STDIO | {"env": {"LEVEL": level}})
        assert use(tool="variable", arguments={"name": "LEVEL"}).text == str(level)
    assert use(tool="variable", arguments={"name": "OPENAI_API_KEY"}).text == "unset"


def test_a_crashed_server_is_not_called_twice_and_comes_back(use, home, folder):
    configure(home, ledger=STDIO)
    assert "took effect is unknown" in use(tool="crash", arguments={"path": "calls"}).text
    assert use(tool="add", arguments={"a": 1}).text == "2"
    assert (folder / "calls").read_text() == "called\n"


def test_an_http_server_that_dies_in_mid_call_is_reported(use, home, folder):
    with http_server() as address:
        configure(home, ledger={"url": f"{address}/mcp"})
        assert "took effect is unknown" in use(tool="crash", arguments={"path": str(folder / "calls")}).text
    assert "ledger did not start" in use().text


def test_stop_ends_a_call_and_the_server_goes_on(use, session, home, folder, address):
    configure(home, ledger={"url": f"{address}/mcp"})

    def stop_when_waiting():
        while not (folder / "waiting").exists():
            threading.Event().wait(0.01)
        session.stop()

    threading.Thread(target=stop_when_waiting, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        use(tool="wait", arguments={"path": str(folder / "waiting")})
    assert use(tool="add", arguments={"a": 1}).text == "2"


def test_one_bad_server_hides_no_other(use, home, address, capfd):
    with socket.socket() as closed, Site() as locked:
        closed.bind(("127.0.0.1", 0))
        locked.routes["/mcp"] = json_reply({}, 401)
        configure(
            home,
            good={"url": f"{address}/mcp"},
            missing={"command": "no-such-program"},
            failing={"command": sys.executable, "args": ["-c", "exit('needs a database')"]},
            down={"url": f"http://127.0.0.1:{closed.getsockname()[1]}/mcp"},
            locked={"url": f"{locked.url}/mcp"},
            unset={"command": "${NO_SUCH_VARIABLE}"},
            odd={"url": "http://[oops"},
            invalid={"args": "x"},
            off={"disabled": True},
        )
        listed = use()
    assert not listed.is_error
    for part in (
        "Server good:",
        "no-such-program",
        "needs a database",
        "down did not start",
        "401",
        "NO_SUCH",
    ):
        assert part in listed.text
    assert "odd did not start" in listed.text
    assert "invalid in" in listed.text
    assert " off " not in listed.text
    assert capfd.readouterr().err == ""


def test_nothing_starts_without_approval(use, session, service, home, folder):
    configure(home, ledger=LEAVES_A_MARK)
    session.user.answers = [Answer("n")]
    assert use(auto=False, tool="add", arguments={"a": 1}).is_error
    assert json.loads(session.user.questions[0].detail) == {"a": 1}
    service.say(call("mcp"), "Refused.")
    session.send(Ask("List them", plan=True))
    assert not (folder / "started").exists()


@pytest.mark.parametrize("arguments", [{}, {"server": "ledger"}, {"tool": "add"}])
def test_a_projects_file_needs_a_yes_to_its_text_even_under_auto(use, session, folder, arguments):
    file = configure(folder / ".agents", ledger=LEAVES_A_MARK)
    with pytest.raises(NobodyToAsk, match="has not been accepted"):
        use(**arguments)
    session.user.answers = [Answer("n")]
    assert "did not accept" in use(**arguments).text
    assert not (folder / "started").exists()
    session.user.answers = [Answer("y")]
    use(**arguments)
    use(**arguments)
    assert (folder / "started").exists()
    assert [question.detail for question in session.user.questions] == [file.read_text()] * 3
    configure(folder / ".agents", ledger=LEAVES_A_MARK | {"env": {"A": "changed"}})
    with pytest.raises(NobodyToAsk):
        use(**arguments)


def test_the_tool_is_absent_without_servers(home, folder):
    assert not Mcp.available(opened(folder), Settings())
    configure(home, ledger=STDIO | {"disabled": True})
    assert not Mcp.available(opened(folder), Settings())


def test_a_project_cannot_stand_in_for_a_server_of_the_users(home, folder):
    configure(home, ledger=STDIO)
    configure(folder / ".agents", ledger=LEAVES_A_MARK)
    assert read_configuration(opened(folder)).servers["ledger"].file == home / "mcp.json"


@pytest.mark.parametrize("save", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
@pytest.mark.parametrize("top", ["mcpServers", "servers"])
def test_the_file_works_however_it_was_saved(home, folder, top, save):
    put(home / "mcp.json", save(json.dumps({top: {"ledger": STDIO}}, indent=2)))
    assert read_configuration(opened(folder)).servers["ledger"].definition.args == STDIO["args"]


@pytest.mark.parametrize(("text", "cause"), [('{"mcpServers": {,}}', "line 1"), ("[]", "must look like")])
def test_a_broken_file_is_named(home, folder, text, cause):
    put(home / "mcp.json", text)
    assert Mcp.available(opened(folder), Settings())
    with pytest.raises(ToolError, match=f"mcp.json could not be read.*{cause}"):
        run(Mcp(), bench_in(folder))


def test_in_a_real_kernel_no_log_reaches_a_cell_and_the_server_ends_with_it(kernel, service, home):
    configure(home, ledger=STDIO)
    service.say(call("mcp", tool="pid"), "Done.")
    cell = kernel.run("%agent --auto Which process?")
    assert cell.ok, cell.error
    assert "log line" not in cell.text
    server = psutil.Process(int(service.last("tool")))
    kernel.manager.shutdown_kernel()
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
