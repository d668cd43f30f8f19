"""Making a project ready for a turn."""

import os
from pathlib import Path

from localcode_jupyter.agent.permissions import confirm
from localcode_jupyter.events import Notice, User
from localcode_jupyter.project import trust
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.packages import make_importable
from localcode_jupyter.project.state import create_state


def prepare_project(project: Project, user: User, told: set[str]) -> None:
    """`told` holds what the user was told or asked already."""
    create_state(project)
    if project.workspace and project.state == project.private:
        tell_once(
            f"This project's .localc cannot be used, so its state is kept in {project.state}.", user, told
        )
    question = f"{project.state} was not made by you, and these parts of it can run code. Use them?"
    if question not in told and (foreign := trust.needs_trust(project)):
        told.add(question)
        if confirm(user, question, "\n".join(foreign)):
            trust.trust(project)
    make_importable(project)
    try:
        Path.cwd()
    except FileNotFoundError:
        os.chdir(project.folder)
        user.show(Notice(f"Python's working folder was deleted, so it now runs in {project.folder}."))


def tell_once(text: str, user: User, told: set[str]) -> None:
    if text not in told:
        told.add(text)
        user.show(Notice(text))
