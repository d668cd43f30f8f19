"""The instruction and memory files of the user's projects, for the panel to search, show and edit."""

from pathlib import Path

from localcode_jupyter.agent.session import Session
from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import ensure_home
from localcode_jupyter.kernel.panel.html import render_markdown
from localcode_jupyter.kernel.panel.link import Message
from localcode_jupyter.project.documents import Reader, read_document, reason, split_entries
from localcode_jupyter.project.locate import Project, project_at
from localcode_jupyter.project.memory import is_memory_file
from localcode_jupyter.project.overview import ListedFile, list_files_now
from localcode_jupyter.project.state import create_state, known_projects
from localcode_jupyter.text import clip


class MemoryView:
    def __init__(self, session: Session) -> None:
        self._session = session

    def search(self, tab: str, project: str, search: str) -> Message:
        chosen = self._project(project)
        own = self._session.project.folder
        folders = [own, *(folder for folder in known_projects() if folder != own)]
        rows = (_row(file, Reader(chosen).read(file.path), search) for file in self._files(chosen))
        return {
            "projects": [
                {"path": str(folder), "name": f"{folder.name} ({folder.parent})"} for folder in folders
            ],
            "project": str(chosen.folder),
            "files": [row for row in rows if row],
        }

    def read(self, tab: str, project: str, path: str) -> Message:
        text = _text_of(self._listed(self._project(project), path))
        return {"text": text, "html": "".join(render_markdown("\n\n---\n\n".join(split_entries(text))))}

    def save(self, tab: str, project: str, path: str, old: str, new: str) -> None:
        chosen = self._project(project)
        file = self._listed(chosen, path)
        if _text_of(file) != old:
            raise StoreError(
                f"{file.name} changed while you were editing it. Copy your text, cancel, and edit again."
            )
        try:
            ensure_home()
            if is_memory_file(chosen, file):
                create_state(chosen)
                file.parent.mkdir(exist_ok=True)
            crlf = file.exists() and b"\r\n" in file.read_bytes()
            write_atomically(file, new.replace("\n", "\r\n") if crlf else new)
        except OSError as error:
            raise StoreError(f"Could not write {file}: {error.strerror}.") from error

    def _project(self, folder: str) -> Project:
        if folder and Path(folder) in known_projects():
            return project_at(Path(folder), self._session.settings)
        return self._session.project

    def _files(self, project: Project) -> list[ListedFile]:
        return list_files_now(project, memory=self._session.settings.memory)

    def _listed(self, project: Project, path: str) -> Path:
        if all(str(file.path) != path for file in self._files(project)):
            raise StoreError(f"{path} is no longer one of this project's instruction or memory files.")
        return Path(path)


def _row(file: ListedFile, text: str, search: str) -> Message | None:
    wanted = search.strip().casefold()
    line = next((line for line in text.splitlines() if wanted in line.casefold()), "") if wanted else ""
    if not line and wanted not in file.label.casefold():
        return None
    state = "Loaded" if file.loaded else "Not loaded" if text.strip() else "Empty"
    return {"path": str(file.path), "name": file.label, "about": clip(line.strip(), 120) or state}


def _text_of(path: Path) -> str:
    try:
        return read_document(path)
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError) as error:
        raise StoreError(f"Could not read {path}: {reason(error)}.") from error
