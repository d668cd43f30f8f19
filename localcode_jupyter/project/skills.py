"""Skills: folders with a `SKILL.md` that teach the agent one kind of task."""

import bisect
import difflib
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.project.documents import Confirm, Reader, read_document, reason
from localcode_jupyter.project.front_matter import read_body, read_fields
from localcode_jupyter.project.locate import Project, folders_up, real_path
from localcode_jupyter.text import clip

NAME_LIMIT = 64
DESCRIPTION_LIMIT = 1024

SKILL_HEADING = "Skill $"
_FILE_NAME = "skill.md"
_FRONT_MATTER_LIMIT = 32_000
_GROUP_DEPTH = 3
_MENTION = re.compile(r"(?<![A-Za-z0-9_$\\])\$(\w(?:[\w.:-]*\w)?)")
# Thai, Chinese and the like follow a name directly.
_UNSPACED_TEXT = re.compile("[\u0e00-\u0eff\u2e80-\ud7ff].*")
_RELATIVE_PATH = re.compile(r"(?<![\w/\\.$~:-])(?:\./)?((?:[\w.-]+/)+[\w.-]*\w|[\w-][\w.-]*\.\w+)(?![\w/])")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    folder: Path
    file: Path
    """Its `SKILL.md`, with links resolved."""


@dataclass(frozen=True)
class Skills:
    by_name: dict[str, Skill] = field(default_factory=dict)
    """Nearest first."""
    shadowed: tuple[Skill, ...] = ()
    """Each lost to the skill of the same name in `by_name`."""
    problems: tuple[str, ...] = ()

    def listing(self, limit: int = 8000) -> str:
        """A line for each skill. The longest descriptions shrink to one length until all fit."""
        skills = list(self.by_name.values())
        if len(names := _lines(skills, 0)) > limit:
            more = "\n- and more, which there is no room to list"
            return (names[: limit - len(more) + 1].rpartition("\n")[0] + more) if limit > len(more) else ""
        widths = range(DESCRIPTION_LIMIT + 1)
        return _lines(skills, bisect.bisect(widths, limit, key=lambda width: len(_lines(skills, width))) - 1)

    def named_in(self, message: str) -> list[Skill]:
        words = _MENTION.findall(unicodedata.normalize("NFC", message))
        names = dict.fromkeys(
            word if word in self.by_name else _UNSPACED_TEXT.sub("", word) for word in words
        )
        return [self.by_name[name] for name in names if name in self.by_name and not name.isdigit()]

    def nearest(self, name: str) -> list[str]:
        folded = {known.lower(): known for known in self.by_name}
        holding = [known for known in folded if name.lower() in known]
        close = difflib.get_close_matches(name.lower(), folded, cutoff=0.5)
        return [folded[known] for known in dict.fromkeys([*close, *holding])][:5]


def load_skills(project: Project, confirm: Confirm) -> Skills:
    reader = Reader(project, confirm)
    by_name: dict[str, Skill] = {}
    shadowed = []
    seen: set[Path] = set()
    for root, is_foreign in _roots(reader):
        for file in _skill_files(reader, root, seen, is_foreign):
            skill = _parse(reader, file)
            if skill and by_name.setdefault(skill.name, skill) is not skill:
                shadowed.append(skill)
    return Skills(by_name, tuple(shadowed), tuple(reader.problems))


def built_in_folder() -> Path:
    package = real_path(__file__).parents[1]
    return package / "skills" if (package / "skills").is_dir() else package.parent / "skills"


def skill_text(skill: Skill) -> str:
    """The body, as it is on disk now."""
    try:
        if real_path(skill.file) != skill.file:
            raise OSError("it has become a link")
        return read_body(read_document(skill.file))
    except (OSError, UnicodeError) as error:
        raise StoreError(
            f"{skill.file} could not be read: {reason(error)}. Mend it, then use /reload."
        ) from error


def skill_message(skill: Skill, cwd: Path) -> str:
    """The skill for the model. Its own files are named as seen from `cwd`: small models cannot join paths."""
    folder = skill.folder.relative_to(cwd) if skill.folder.is_relative_to(cwd) else skill.folder

    def from_cwd(match: re.Match[str]) -> str:
        if match[1].lower() == _FILE_NAME or not (skill.folder / match[1]).is_file():
            return match[0]
        path = (folder / match[1]).as_posix()
        is_quoted = match.string[match.start() - 1] in "'\""
        return path if is_quoted or re.fullmatch(r"[\w./:-]+", path) else f'"{path}"'

    body = _RELATIVE_PATH.sub(from_cwd, skill_text(skill))
    return f"{SKILL_HEADING}{skill.name}, from the folder {folder.as_posix()}:\n\n{body}"


def _lines(skills: list[Skill], width: int) -> str:
    return "\n".join(
        f"- {skill.name}" + f": {clip(skill.description, width)}" * bool(width) for skill in skills
    )


def _roots(reader: Reader) -> Iterator[tuple[Path, bool]]:
    """Each folder of skills, nearest first, and whether someone else may have put its links there."""
    project, own = reader.project, real_path("~") / ".agents" / "skills"
    for folder in folders_up(project.folder, project.workspace or project.folder):
        root = folder / ".agents" / "skills"
        if root != own and reader.may_follow(root):
            yield real_path(root), True
    yield real_path(own), False
    yield built_in_folder(), False


def _skill_files(
    reader: Reader, folder: Path, seen: set[Path], is_foreign: bool, depth: int = 0
) -> Iterator[Path]:
    """Skills may be grouped in folders, but what is inside a skill is its own, and never another skill."""
    if folder in seen:
        return
    seen.add(folder)
    entries = _entries(reader, folder)
    file = next((entry for entry in entries if entry.name.lower() == _FILE_NAME), None)
    if file and depth:
        if not (is_foreign and file.is_symlink()) or reader.may_follow(folder / file.name):
            yield folder / file.name
        return
    inner = [entry for entry in entries if entry.is_symlink() or entry.is_dir()]
    if file:
        reader.note(folder / file.name, "was not loaded: a skill needs a folder of its own")
    elif depth == 1 and entries and not inner:
        reader.note(folder, "was not loaded as a skill: it has no SKILL.md")
    for entry in inner if depth < _GROUP_DEPTH else ():
        path = folder / entry.name
        if not entry.is_symlink():
            yield from _skill_files(reader, path, seen, is_foreign, depth + 1)
        elif not os.access(path, os.F_OK):
            reader.note(path, f"links to {path.readlink()}, which is missing")
        elif not is_foreign or reader.may_follow(path):
            yield from _skill_files(reader, real_path(path), seen, is_foreign, depth + 1)


def _entries(reader: Reader, folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            shown = [entry for entry in entries if not entry.name.startswith((".", "__"))]
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        reader.note(folder, f"could not be read: {reason(error)}")
        return []
    return sorted(shown, key=lambda entry: entry.name)


def _parse(reader: Reader, file: Path) -> Skill | None:
    known_problems = len(reader.problems)
    fields = read_fields(reader.read(file, _FRONT_MATTER_LIMIT, cut=True), ("name", "description"))
    name = _typeable(fields.get("name", "").partition(" #")[0]) or _typeable(file.parent.name)
    description = fields.get("description", "")
    if len(reader.problems) > known_problems:
        return None
    if not description:
        reader.note(file, "was not loaded: it needs a `description:` line between two `---` lines at its top")
        return None
    if not 0 < len(name) <= NAME_LIMIT:
        reader.note(
            file, f"was not loaded: it needs a `name:` of 1 to {NAME_LIMIT} letters, digits or dashes"
        )
        return None
    if len(description) > DESCRIPTION_LIMIT:
        reader.note(file, f"has a description of over {DESCRIPTION_LIMIT:,} characters; the rest is not used")
    return Skill(
        name, description[:DESCRIPTION_LIMIT], file.parent, real_path(file) if file.is_symlink() else file
    )


def _typeable(name: str) -> str:
    """A name that can follow `$`."""
    return re.sub(r"[^\w.:-]+", "-", unicodedata.normalize("NFC", name)).strip(".:-")
