"""The notebook and the project that a skill's script is working for."""

from pathlib import Path

from IPython.core.getipython import get_ipython

from localcode_jupyter.kernel.location import notebook_path
from localcode_jupyter.kernel.magic import magic_for
from localcode_jupyter.project.locate import Project, locate_project
from localcode_jupyter.settings import load_settings


def current_notebook() -> Path | None:
    shell = get_ipython()
    return notebook_path(shell) if shell else None


def current_project() -> Project:
    shell = get_ipython()
    return magic_for(shell).session.project if shell else locate_project(Path.cwd(), load_settings())
