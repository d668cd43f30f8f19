import sys
from pathlib import Path

import httpx
import pexpect
import pytest

from localcode_jupyter.cli import main
from localcode_jupyter.engine.models.catalogue import CATALOGUE
from localcode_jupyter.engine.models.sources import size_text
from localcode_jupyter.settings import save_setting
from tests.support.hub import Hub

NAME = "maker/small/small.gguf"


@pytest.fixture(autouse=True)
def hub(folder, monkeypatch):
    hub = Hub()
    hub.files[NAME] = b"GGUF" * 500_000
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.chdir(folder)
    yield hub
    hub.close()


def spawn(*arguments):
    return pexpect.spawn(str(Path(sys.executable).with_name("localcode")), list(arguments), encoding="utf-8")


def line_with(text, output):
    return " ".join(next(line for line in output.splitlines() if text in line).split())


def test_pull_list_and_remove(home, capsys):
    assert main(["models", "pull", NAME]) == 0
    assert capsys.readouterr().out == f"{home / 'models' / NAME}\n"
    save_setting("model", NAME)
    save_setting("provider", "openai")
    main(["models"])
    listing = capsys.readouterr().out
    assert line_with(NAME, listing) == f"{NAME} 2 MB in use"
    assert "too large" in line_with("deepseek-4.1", listing)
    assert main(["models", "remove", NAME]) == 0
    assert main(["models", "remove", NAME]) == 1
    assert "not on this machine" in capsys.readouterr().err


def test_a_terminal_is_asked_and_sees_a_bar(hub):
    for entry in CATALOGUE:
        hub.offer(entry.source, hub.files[NAME])
    program = spawn("models", "pull")
    for prompt, answer in [(r"GB\), the best model.*Choose \[1\]", "what?"), ("Choose", "")]:
        program.expect(prompt)
        program.sendline(answer)
    program.expect(r"\[[# ]+\] +\d+% Downloading qwen.*\.gguf")
    assert program.wait() == 0


def test_serve_gets_the_model_and_ends_on_ctrl_c(monkeypatch):
    monkeypatch.setenv("LOCALCODE_MODEL", NAME)
    program = spawn("serve", "--port", "0")
    program.expect(r"(http://\S+/v1).*API key: (\S+)\s")
    address, key = program.match.groups()
    reply = httpx.get(f"{address}/models", headers={"Authorization": f"Bearer {key}"}, trust_env=False)
    assert reply.json()["data"][0]["id"] == "small"
    program.sendintr()
    assert "Traceback" not in program.read()
    assert program.wait() == 130


def test_doctor_finds_a_corrupt_model(folder, capsys):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "llama-cpp-python 0." in report
    assert "GiB/s" in line_with("Model Folder", report)
    (folder / "mine.gguf").write_text("<html>")
    save_setting("model", "mine.gguf")
    assert main(["doctor"]) == 1
    assert "mine.gguf is corrupt" in line_with("FAULT", capsys.readouterr().out)


def test_a_bad_setting_needs_no_traceback(monkeypatch, capsys):
    monkeypatch.setenv("LOCALCODE_THINKING_BUDGET", "lots")
    assert main(["doctor"]) == 1
    assert "thinking_budget cannot be 'lots'" in capsys.readouterr().err


def test_stop_with_no_host(capsys):
    assert main(["stop"]) == 0
    assert capsys.readouterr().out == "No model host is running.\n"


def test_a_bad_port(capsys):
    with pytest.raises(SystemExit):
        main(["serve", "--port", "70000"])
    assert "1 to 65535" in capsys.readouterr().err


def test_the_manual_lists_the_catalogue():
    manual = (Path(__file__).parents[1] / "docs/models.md").read_text()
    assert all(f"| `{entry.name}` | {size_text(entry.size)} |" in manual for entry in CATALOGUE)
