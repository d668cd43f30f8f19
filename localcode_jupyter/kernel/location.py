"""Finding the notebook that this kernel runs."""

import os
from functools import cache
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
lazy import psutil


def notebook_path(shell: InteractiveShell) -> Path | None:
    """For a kernel with no link to the browser, which alone knows of a move."""
    if not hasattr(shell, "kernel"):
        return None
    if from_editor := shell.user_ns.get("__vsc_ipynb_file__"):
        return existing_notebook(from_editor)
    named = existing_notebook(os.environ.get("JPY_SESSION_NAME", ""))
    # A headless run may have inherited the name from the notebook that started it.
    if named and not shell.kernel._allow_stdin and named.parent != Path(shell.starting_dir).resolve():
        named = None
    return _given_to_runner() or named


def project_folder(shell: InteractiveShell, notebook: Path | None) -> Path:
    return notebook.parent if notebook else Path(shell.starting_dir)


@cache
def _given_to_runner() -> Path | None:
    """These runners tell the kernel nothing, and may pass on the name of the notebook that started them."""
    try:
        runner = psutil.Process(os.getppid())
        words, folder = runner.cmdline(), runner.cwd()
    except psutil.Error:
        return None
    programs = {Path(word).stem for word in words[:3]}
    notebooks = [word for word in words if word.endswith(".ipynb")]
    if "papermill" in programs or ("jupyter-execute" in programs and len(notebooks) == 1):
        return existing_notebook(Path(folder, notebooks[0])) if notebooks else None
    return None


def existing_notebook(name: str | Path) -> Path | None:
    path = Path(name)
    return path.parent.resolve() / path.name if path.is_absolute() and path.is_file() else None
