"""The same job under each way of running a notebook."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pexpect
import pytest

from tests.support.sample import SAMPLE, copy_sample
from tests.support.scripted import python

NOTEBOOKS = Path(__file__).with_name("notebooks")
PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def notebook(folder, service):
    cells = [
        "%load_ext localcode",
        "sales = [10, 32]",
        "%%agent --auto --to answer\nTotal?",
        "assert total == 42",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in cells]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "sales.ipynb"
    )
    (folder / "AGENTS.md").write_text("Report in euros.")
    service.say(python("total = sum(sales); print(total)"), "It is **42**.")
    return folder / "sales.ipynb"


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_nbconvert_then_papermill_from_another_folder(notebook, service, tmp_path):
    converted = run(
        PROGRAMS / "jupyter-nbconvert", "--execute", "--to=notebook", "--output=first", notebook, cwd=tmp_path
    )
    assert converted.returncode == 0, converted.stderr
    first = nbformat.read(notebook.with_name("first.ipynb"), 4)
    assert first.cells[2].outputs[-1].data["text/markdown"].endswith("It is **42**.")
    assert "Report in euros." in service.last("system")

    milled = run(PROGRAMS / "papermill", "project/sales.ipynb", "second.ipynb", cwd=tmp_path)
    assert milled.returncode == 0, milled.stderr
    second = nbformat.read(tmp_path / "second.ipynb", 4)
    assert "Replayed" in second.cells[2].outputs[-1].data["text/markdown"] and len(service.requests) == 2
    assert not (tmp_path / ".localc").exists()


def test_a_headless_run_without_auto_fails_and_says_what_to_do(notebook, tmp_path):
    notebook.write_text(notebook.read_text().replace("--auto ", ""))
    converted = run(PROGRAMS / "jupyter-nbconvert", "--execute", "--to=notebook", notebook, cwd=tmp_path)
    assert converted.returncode and "add --auto to the message" in converted.stderr


def test_notebooks_under_nbval(folder, service, monkeypatch):
    copy_sample(folder)
    shutil.copytree(NOTEBOOKS, folder, dirs_exist_ok=True)
    report = "!python .agents/skills/weekly-report/scripts/report.py --week latest"

    def model(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return f"It printed: {last['content']}"
        return python(report if "$weekly-report" in last["content"] else "len(orders)")

    service.otherwise = model
    names = [path.name for path in (*SAMPLE.glob("*.ipynb"), *NOTEBOOKS.iterdir())]
    monkeypatch.setenv("LOCALCODE_PERMISSION_MODE", "auto")
    checked = run(sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", *names, cwd=folder)
    assert checked.returncode == 0, checked.stdout
    assert (folder / "outputs/weekly-report.docx").exists()


def test_terminal_ipython(folder, service, monkeypatch):
    (folder / "editor.sh").write_text('echo "Edited here." > "$1"')
    monkeypatch.setenv("VISUAL", "sh editor.sh")
    service.say(python("total = sum(sales)\n!echo from a command"), "It is 42, or $42.")
    terminal = pexpect.spawn(
        sys.executable, ["-m", "IPython", "--simple-prompt"], cwd=folder, encoding="utf-8", timeout=60
    )
    for typed, expected in [
        ("%load_ext localcode", "In [2]"),
        ("sales = [10, 32]", "In [3]"),
        ("%%agent\nWhat is the total?\n\n", "[n] Deny"),
        ("y", "It is 42, or $42."),
        ("total + 1", "43"),
        ("%agent /memory 2", "In ["),
        ("%agent /threads", "What is the total?"),
    ]:
        terminal.sendline(typed)
        terminal.expect_exact(expected)
    terminal.close(force=True)
    assert service.last("tool") == "from a command\ntotal: int = 42"
    assert (folder / "AGENTS.md").read_text() == "Edited here.\n"
