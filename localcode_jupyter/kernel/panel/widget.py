"""The chat as an anywidget, for `/chat`."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from localcode_jupyter.files import read_text
from localcode_jupyter.kernel.panel.link import Link, Message

HINT = "The chat panel shows here while a kernel runs, if the front end has widgets. %%agent works anywhere."


class ChatWidget(anywidget.AnyWidget):
    sources = traitlets.Dict().tag(sync=True)

    def __init__(self, link: Link) -> None:
        folder = _chat_folder()
        sources = {path.name: read_text(path) for path in folder.glob("*.js")}
        self._esm = sources.pop("loader.js")
        self._css = "\n".join(read_text(path) for path in sorted(folder.glob("*.css")))
        super().__init__(sources=sources)
        self._link = link
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return HINT

    def _receive(self, widget: Any, message: Message, buffers: Any) -> None:
        self._link.add_outlet(self.send)
        self._link.receive(message)


def display_chat(link: Link) -> None:
    display(ChatWidget(link))


def _chat_folder() -> Path:
    package = Path(__file__).parents[2]
    installed = package / "chat"
    return installed if installed.is_dir() else package.parent / "labextension" / "src" / "chat"
