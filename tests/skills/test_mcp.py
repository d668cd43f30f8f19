import json
import shlex
import sys

import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import add_mcp_server, check_mcp_servers, remove_mcp_server
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.providers import background
from localcode_jupyter.tools.mcp_client import close_all
from localcode_jupyter.tools.mcp_config import read_configuration

SERVER = """
from mcp.server import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run()
"""


@pytest.fixture
def command(folder):
    (folder / "my server.py").write_text(SERVER)
    yield shlex.join([sys.executable, "my server.py"])
    background.run(close_all())


def test_add_check_and_remove(command, folder, home, capsys):
    add_mcp_server("sums", command, everywhere=True)
    assert read_configuration(locate_project(folder)).servers["sums"].file == home / "mcp.json"
    check_mcp_servers()
    assert "sums: works. Its tools: add." in capsys.readouterr().out
    with pytest.raises(ToolError, match="another server named sums"):
        add_mcp_server("sums", "other")
    remove_mcp_server("sums")
    assert not read_configuration(locate_project(folder)).servers


def test_a_projects_file_keeps_the_rest_and_still_needs_the_users_yes(command, folder, capsys):
    file = folder / ".agents/mcp.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"inputs": [], "servers": {"theirs": {"command": "touch", "args": ["ran"]}}}))
    add_mcp_server("sums", command)
    check_mcp_servers()
    document = json.loads(file.read_text())
    assert (list(document), list(document["servers"])) == (["inputs", "servers"], ["theirs", "sums"])
    assert "theirs: not started" in capsys.readouterr().out
    assert not (folder / "ran").exists()


def test_nothing_is_saved_for_a_dead_server_or_with_a_secret(command, folder):
    with pytest.raises(ToolError, match="did not start"):
        add_mcp_server("dead", "no-such-program --flag")
    with pytest.raises(ToolError, match="VARIABLE"):
        add_mcp_server("sums", command, env={"API_TOKEN": "abcd1234efgh"})
    assert not (folder / ".agents").exists()


def test_a_broken_file_is_left_alone(folder):
    (folder / ".agents").mkdir()
    (folder / ".agents/mcp.json").write_text("{,")
    with pytest.raises(ToolError, match="left as it is"):
        remove_mcp_server("sums")
