"""The user's `AGENTS.md` and the project's."""

from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.home import home_folder
from localcode_jupyter.project.documents import Confirm, Reader, tidy
from localcode_jupyter.project.locate import Project, folders_up, repositories

INSTRUCTION_NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
LIMIT_BYTES = 100 * 1024


@dataclass(frozen=True)
class InstructionFile:
    path: Path
    text: str
    cut: bool = False


@dataclass(frozen=True)
class Instructions:
    files: tuple[InstructionFile, ...] = ()
    """The user's comes first."""
    problems: tuple[str, ...] = ()


def user_instructions_path() -> Path:
    return home_folder() / "AGENTS.md"


def load_instructions(project: Project, confirm: Confirm) -> Instructions:
    reader = Reader(project, confirm)
    files = (_load(reader, user_instructions_path()), _project_file(reader))
    return Instructions(tuple(file for file in files if file), tuple(reader.problems))


def instruction_target(project: Project) -> Path:
    """The file for `/init`: the one in effect, which a new one would shadow."""
    in_effect = _project_file(Reader(project))
    return in_effect.path if in_effect else project.folder / "AGENTS.md"


def steers_agent(path: Path) -> bool:
    """An instruction file or part of a skill, in any letter case, since macOS and Windows ignore it."""
    parts = [part.lower() for part in path.parts]
    return ".agents" in parts or path.name.lower() in map(str.lower, INSTRUCTION_NAMES)


def _project_file(reader: Reader) -> InstructionFile | None:
    folder = reader.project.folder
    top = next(iter(repositories(folder)), folder)
    paths = (each / name for each in folders_up(folder, top) for name in INSTRUCTION_NAMES)
    files = (_load(reader, path) for path in paths if reader.may_follow(path))
    return next((file for file in files if file), None)


def _load(reader: Reader, path: Path) -> InstructionFile | None:
    # Trailing spaces do not count, so more is read than can be kept.
    whole = tidy(reader.read(path, 4 * LIMIT_BYTES, cut=True))
    text = whole.encode()[:LIMIT_BYTES].decode(errors="ignore")
    if text != whole:
        reader.note(path, "is over 100 KB, so only its first 100 KB is used. Shorten it")
    return InstructionFile(path, text, cut=text != whole) if text else None
