"""The two files that a project's author leaves for the next person.

They are read from the project's own folder even where its state is kept in home.
"""

import random
import re
from pathlib import Path

from localcode_jupyter.project.documents import Reader, split_entries
from localcode_jupyter.project.locate import STATE_NAME, Project

# A suggestion is one key press from being sent, and no file in a project may change a setting or a mode.
_CHANGES_SETTINGS = re.compile(r"--auto\b|(?<!\S)/(?:config|login|model)\b")


def starter_prompts(project: Project) -> list[str]:
    reader, path = Reader(project), project.folder / STATE_NAME / "first_time_prompts.txt"
    prompts = split_entries(reader.read(path)) if reader.may_follow(path) else []
    return [prompt for prompt in prompts if not _CHANGES_SETTINGS.search(prompt)]


def starter_prompt(project: Project) -> str:
    """One at random, or none. The user's own random numbers, which they may have seeded, are left alone."""
    return random.SystemRandom().choice(starter_prompts(project) or [""])


def demo_video(project: Project) -> Path | None:
    path = project.folder / STATE_NAME / "project_demo.mp4"
    try:
        return path if Reader(project).may_follow(path) and path.is_file() else None
    except PermissionError:
        return None
