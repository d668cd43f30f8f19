"""What the panel shows, kept in the kernel so that any tab can be brought up to date at any time."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from localcode_jupyter.kernel.panel.items import Item
from localcode_jupyter.kernel.panel.link import Link, Message

PAGE = 60
# The server cuts off a kernel that sends 1,000 messages a second.
PAUSE = 0.03


class Screen:
    """Changes go out in timed batches, from a thread of their own."""

    def __init__(self, link: Link, **status: Any) -> None:
        self.status = status
        self._link = link
        self._items: list[Item] = []
        self._places: dict[int, int] = {}
        self._sent: dict[int, list[str]] = {}
        self._changed: set[int] = set()
        self._lock = threading.RLock()
        self._due = threading.Event()
        threading.Thread(target=self._send_for_ever, name="localcode-screen", daemon=True).start()

    def set(self, **status: Any) -> None:
        with self._lock:
            if any(self.status[key] != value for key, value in status.items()):
                self.status = {**self.status, **status}
                self._due.set()

    @contextmanager
    def changing(self, item: Item) -> Iterator[None]:
        """An item that is not yet shown goes last."""
        with self._lock:
            yield
            if id(item) not in self._places:
                self._places[id(item)] = len(self._items)
                self._items.append(item)
            self._changed.add(self._places[id(item)])
            self._due.set()

    def add(self, item: Item) -> None:
        with self.changing(item):
            pass

    def replace_all(self, items: Iterable[Item], **status: Any) -> None:
        with self._lock:
            self._items = list(items)
            self._places = {id(item): place for place, item in enumerate(self._items)}
            self._sent, self._changed = {}, set()
            self.set(**status)
            self.send_latest_page()

    def send_latest_page(self, tab: str = "") -> None:
        with self._lock:
            self._send_changes()  # Later changes build on what was sent, which must be what this tab gets.
            items = self.page_before(len(self._items))
            first = len(self._items) - len(items)
            self._link.send(
                {"event": "update", "to": tab, "first": first, "items": items, "status": self.status}
            )

    def page_before(self, end: int) -> list[Message]:
        with self._lock:
            places = range(len(self._items))[max(end - PAGE, 0) : end]
            return [self._for_browser(place, self._items[place].parts(), keep=0) for place in places]

    def _send_for_ever(self) -> None:
        while self._due.wait():
            started = time.monotonic()
            self._send_changes()
            # Rendering must leave the processor mostly to the model and the user's code.
            time.sleep(max(PAUSE, 2 * (time.monotonic() - started)))

    def _send_changes(self) -> None:
        with self._lock:
            if self._due.is_set():
                self._due.clear()
                items = [self._news_of(place) for place in sorted(self._changed)]
                self._changed.clear()
                self._link.send({"event": "update", "items": items, "status": self.status})

    def _news_of(self, place: int) -> Message:
        before, parts = self._sent.get(place, []), self._items[place].parts()
        self._sent[place] = parts
        same = takewhile(lambda pair: pair[0] == pair[1], zip(before, parts, strict=False))
        return self._for_browser(place, parts, keep=sum(1 for _ in same))

    def _for_browser(self, place: int, parts: list[str], keep: int) -> Message:
        item = self._items[place]
        frame = {name: getattr(item, name) for name in ("kind", "title", "state", "note", "open")}
        return {"id": place, **frame, "keep": keep, "parts": parts[keep:]}
