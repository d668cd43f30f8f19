"""The instruction and memory files that `/memory` and the panel list."""

from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.project.documents import Reader
from localcode_jupyter.project.instructions import (
    Instructions,
    instruction_target,
    load_instructions,
    user_instructions_path,
)
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.memory import Memory, load_memory, memory_paths


@dataclass(frozen=True)
class ListedFile:
    path: Path
    """It may not exist yet."""
    label: str
    loaded: bool


def list_files(project: Project, instructions: Instructions, memory: Memory | None) -> list[ListedFile]:
    """Marks what an open thread loaded. `memory` is None when it is off. Refused links are left out."""
    loaded = {file.path for file in instructions.files} | set(memory.files if memory else ())
    reader, own = Reader(project), user_instructions_path()
    paths = [own, *filter(reader.may_follow, [instruction_target(project), *memory_paths(project)])]
    return [
        ListedFile(path, "Your AGENTS.md" if path == own else project.label(path), path in loaded)
        for path in paths
    ]


def list_files_now(project: Project, *, memory: bool) -> list[ListedFile]:
    """Marks what a thread would load if it were opened now."""
    refuse = Reader(project).confirm
    return list_files(
        project, load_instructions(project, refuse), load_memory(project, refuse) if memory else None
    )
