"""The notebook and the project that a skill's script is working for."""

from pathlib import Path

from IPython.core.getipython import get_ipython

from localcode_jupyter.kernel.location import notebook_path, project_folder
from localcode_jupyter.project.locate import Project, locate_project
from localcode_jupyter.settings import load_settings


def current_notebook() -> Path | None:
    shell = get_ipython()
    return notebook_path(shell) if shell else None


def current_project() -> Project:
    shell = get_ipython()
    folder = project_folder(shell, current_notebook()) if shell else Path.cwd()
    return locate_project(folder, load_settings())
