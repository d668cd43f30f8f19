"""Which files the file tools may reach, and what each needs approval for."""

from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.errors import ToolError
from localcode_jupyter.home import home_folder
from localcode_jupyter.project.documents import is_likely_secret
from localcode_jupyter.project.instructions import INSTRUCTION_NAMES, steers_agent
from localcode_jupyter.project.locate import STATE_NAME, Project, folders_up, real_path
from localcode_jupyter.project.memory import is_memory_file
from localcode_jupyter.project.skills import Skill
from localcode_jupyter.tools.base import Access, Workbench

_PROTECTED_FOLDERS = (".git", STATE_NAME, ".agents")
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class Target:
    path: Path
    """With its links resolved."""
    label: str
    access: Access


def readable(bench: Workbench, written: str) -> Target:
    project, path = bench.project, _resolve(bench, written)
    area = next((area for area in _open_areas(bench) if _is_within(path, area)), None)
    if not (area and area.is_relative_to(project.state)):
        _refuse_home(path, written)
    if not area:
        _refuse_outside(project, path, written)
    inside = area or project.workspace
    is_private = not inside or is_likely_secret(path, inside)
    return Target(path, project.label(path), Access.READ_PRIVATE if is_private else Access.READ)


def writable(bench: Workbench, written: str) -> Target:
    project, path = bench.project, _resolve(bench, written)
    _refuse_home(path, written)
    _refuse_outside(project, path, written)
    if written.endswith("/"):
        raise ToolError(f"{written} names a folder. Give a file's path, and its folders are made for it.")
    is_protected = not project.workspace or _is_protected(bench, path, project.workspace)
    return Target(path, project.label(path), Access.WRITE_PROTECTED if is_protected else Access.WRITE)


def named_skill(bench: Workbench, written: str) -> Skill | None:
    """The skill that a path such as `$name` or `$name/scripts/run.py` starts at."""
    first = written.strip().partition("/")[0]
    return bench.skills.by_name.get(first[1:]) if first.startswith("$") else None


def _resolve(bench: Workbench, written: str) -> Path:
    if len(written) > _LONGEST_PATH or any(letter in written.strip() for letter in "\0\n"):
        raise ToolError("That is not a path. Give one such as data/orders.csv.")
    skill, typed = named_skill(bench, written), written.strip()
    start, typed = (skill.folder, typed.partition("/")[2]) if skill else (bench.project.folder, typed)
    # On Windows, merely resolving a path on another machine would log in there.
    if Path(typed).drive.lower() not in ("", start.drive.lower()) and Path(typed).drive.startswith("\\"):
        raise ToolError(f"{written} is on another machine. Use a path from the project's folder.")
    path = real_path(typed, start)
    if not bench.settings.memory and is_memory_file(bench.project, path):
        raise ToolError("Memory is off, so its files are neither read nor written.")
    return path


def _open_areas(bench: Workbench) -> list[Path]:
    """What may be read wherever it is."""
    ours = [bench.project.state / "tool_responses", bench.project.state / "memories"]
    return [*ours, *(skill.folder for skill in bench.skills.by_name.values())]


def _is_within(path: Path, folder: Path) -> bool:
    # Several times quicker than `is_relative_to`, which counts with thousands of skills.
    return path.parts[: len(folder.parts)] == folder.parts


def _refuse_home(path: Path, written: str) -> None:
    if Path(str(path).lower()).is_relative_to(str(home_folder()).lower()):
        raise ToolError(
            f"{written} is among Local Code's own settings and keys, which file tools never reach."
        )


def _refuse_outside(project: Project, path: Path, written: str) -> None:
    bounds = project.workspace or project.folder
    if not path.is_relative_to(bounds):
        raise ToolError(
            f"{written} is outside the workspace, {bounds}. Use a path from the project's folder."
        )


def _is_protected(bench: Workbench, path: Path, workspace: Path) -> bool:
    relative = path.relative_to(workspace)
    # Windows drops the dots and spaces at the end of a name.
    if any(part.lower().rstrip(". ") in _PROTECTED_FOLDERS for part in relative.parts):
        return True
    if steers_agent(relative) or is_likely_secret(relative):
        return True
    # The same files, where a link gives them another name.
    names = (*_PROTECTED_FOLDERS, *INSTRUCTION_NAMES)
    linked = [
        real_path(folder / name) for folder in folders_up(bench.project.folder, workspace) for name in names
    ]
    return any(_is_within(path, each) for each in (*linked, *_open_areas(bench)))
