"""Everything that the chat's browser half may call, by name."""

import base64
from collections.abc import Callable
from typing import Any

from localcode_jupyter.agent.commands import COMMANDS
from localcode_jupyter.agent.session import Session
from localcode_jupyter.errors import SettingError
from localcode_jupyter.kernel.panel.chat import Chat
from localcode_jupyter.kernel.panel.link import Message
from localcode_jupyter.kernel.panel.memory_view import MemoryView
from localcode_jupyter.kernel.panel.settings_view import SettingsView
from localcode_jupyter.project.handover import demo_video, starter_prompt
from localcode_jupyter.project.skills import load_skills
from localcode_jupyter.project.threads.export import as_markdown
lazy from localcode_jupyter.kernel.panel.attach import FrontEnd

_MOST_THREADS = 200
_PIECE_OF_VIDEO = 1 << 20


def panel_methods(front: FrontEnd) -> dict[str, Callable[..., Any]]:
    chat = Chat(front)
    session = chat.session
    threads, memory, settings = _ThreadsView(chat), MemoryView(session), SettingsView(chat)
    return {
        "open": chat.open,
        "send": chat.send,
        "unqueue": chat.unqueue,
        "stop": chat.stop,
        "typing": chat.typing,
        "answer_now": lambda tab: session.answer_now(),
        "earlier": lambda tab, before: chat.screen.page_before(before),
        "completions": lambda tab, sign: _completions(front, session, sign),
        "welcome": lambda tab: _welcome(session),
        "video": lambda tab, start: _video_piece(session, start),
        "threads": threads.search,
        "rename_thread": threads.rename,
        "delete_thread": threads.delete,
        "export_thread": threads.export,
        "files": memory.search,
        "read_file": memory.read,
        "save_file": memory.save,
        "settings": settings.page,
        "set_setting": settings.change,
        "set_mode": settings.set_mode,
        "account": settings.account,
        "models": settings.models,
    }


class _ThreadsView:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._session = chat.session

    def search(self, tab: str, search: str) -> list[Message]:
        entries = self._session.store.entries(search, limit=_MOST_THREADS)
        return [{"id": entry.id, "title": entry.title, "updated": entry.updated} for entry in entries]

    def rename(self, tab: str, id: str, title: str) -> None:
        if not title.strip():
            raise SettingError("A thread needs a name.")
        self._session.store.rename(id, title)
        self._catch_up(id)

    def delete(self, tab: str, id: str) -> None:
        self._session.store.delete(id)
        self._catch_up(id)

    def export(self, tab: str, id: str) -> str:
        return as_markdown(self._session.store.load(id))

    def _catch_up(self, thread_id: str) -> None:
        if thread_id == self._chat.screen.status["thread"]:
            self._chat.refresh(first=self._session.reload)


def _completions(front: FrontEnd, session: Session, sign: str) -> list[Message]:
    if sign == "/":
        found = {name: command.summary.replace("`", "") for name, command in COMMANDS.items()}
    elif sign == "$":
        skills = load_skills(session.project, confirm=lambda question: False)
        found = {name: skill.description for name, skill in skills.by_name.items()}
    else:
        found = {name: type(front.shell.user_ns.get(name)).__name__ for name in session.namespace.names()}
    return [{"name": sign + name, "about": about} for name, about in found.items()]


def _welcome(session: Session) -> Message:
    project = session.project
    return {"prompt": starter_prompt(project), "has_video": demo_video(project) is not None}


def _video_piece(session: Session, start: int) -> str:
    if not (path := demo_video(session.project)):
        return ""
    with path.open("rb") as video:
        video.seek(start)
        return base64.b64encode(video.read(_PIECE_OF_VIDEO)).decode()
