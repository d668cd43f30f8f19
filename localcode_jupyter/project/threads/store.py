"""Reading and writing a project's threads. Each write is one transaction."""

import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from filelock import Timeout
from pydantic import Field, TypeAdapter, ValidationError

from localcode_jupyter.conversation import Message
from localcode_jupyter.errors import StoreError
from localcode_jupyter.home import home_folder
from localcode_jupyter.locks import file_lock
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.threads.database import open_database
from localcode_jupyter.project.threads.records import Circumstances, Compaction, Thread, ThreadEntry, Turn
from localcode_jupyter.project.trust import usable_path
from localcode_jupyter.text import clip, digest

_MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="role")])
_CIRCUMSTANCES = TypeAdapter(Circumstances)
_COMPACTION = TypeAdapter(Compaction)
_TITLE_LENGTH = 60


def new_thread(owner: str) -> Thread:
    """It reaches the store with its first turn."""
    return Thread(secrets.token_hex(4), owner)


def store_of(project: Project, notify: Callable[[str], None]) -> ThreadStore:
    return ThreadStore(usable_path(project, "metadata.sqlite3"), notify)


class ThreadStore:
    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self.path = path
        self._notify = notify

    def entries(self, search: str = "", *, owner: str | None = None, limit: int = 50) -> list[ThreadEntry]:
        """Newest first. Each word of `search` must be in the title, a request or an answer."""
        words = search.casefold().split()
        has_word = """AND (instr(casefold(title), ?) OR EXISTS (
            SELECT 1 FROM turns WHERE thread_id = threads.id AND instr(search_text, ?)))"""
        query = f"""SELECT id, owner, title, updated,
                (SELECT count(position) FROM turns WHERE thread_id = threads.id)
            FROM (SELECT * FROM threads WHERE owner = coalesce(?, owner) {has_word * len(words)}
                ORDER BY updated DESC LIMIT ?) AS threads"""
        twice = [word for word in words for _ in range(2)]
        return [ThreadEntry(*row) for row in self._rows(query, owner, *twice, limit)]

    def load(self, thread_id: str) -> Thread:
        found = self._rows("SELECT owner, title, revision FROM threads WHERE id = ?", thread_id)
        if not found:
            raise StoreError(f"This project has no thread {thread_id!r}. /threads lists them.")
        owner, title, revision = found[0]
        thread = Thread(thread_id, owner, title, revision=revision)
        with self._transaction() as database:
            thread.turns = _read_turns(database, thread_id)
            rows = database.execute(
                "SELECT body FROM compactions WHERE thread_id = ? ORDER BY id", [thread_id]
            )
            thread.compactions = [_COMPACTION.validate_json(body) for (body,) in rows]
        return thread

    def refreshed(self, thread: Thread) -> Thread:
        """The thread as another kernel may have left it. A deleted one gives way to a new one."""
        found = self._rows("SELECT revision FROM threads WHERE id = ?", thread.id)
        if not found:
            return new_thread(thread.owner) if thread.revision else thread
        return thread if found[0][0] == thread.revision else self.load(thread.id)

    def find_cell(
        self, owner: str, cell_id: str, request: str = "", skip: Collection[int] = (), open_thread: str = ""
    ) -> tuple[str, int] | None:
        """The thread and current turn of a cell: by its id, else by its text, passing over `skip`."""
        query = """SELECT thread_id, turns.id, cell_id FROM turns CROSS JOIN threads ON thread_id = threads.id
            WHERE (owner = ? OR thread_id = ?) AND position IS NOT NULL AND {} = ? ORDER BY {}"""
        by_id, by_text = (
            query.format("cell_id", "turns.id DESC"),
            query.format("request_digest", "updated DESC, position"),
        )
        found = self._rows(by_id, owner, open_thread, cell_id) if cell_id else []
        if request and not found:
            same_text = self._rows(by_text, owner, "", digest(request))
            found = [row for row in same_text if row[1] not in skip and not (cell_id and row[2])]
        return (found[0][0], found[0][1]) if found else None

    def add_turn(self, thread: Thread, turn: Turn, history: Sequence[Turn], later: Sequence[Turn]) -> None:
        """Make `history`, `turn` and `later` the thread's current turns."""
        title = thread.title or clip(" ".join(turn.request.split()), _TITLE_LENGTH)
        turns = [*history, turn, *later]
        with self._writing(thread) as database:
            database.execute(
                "INSERT OR IGNORE INTO threads VALUES (?, ?, ?, 0, 0)", [thread.id, thread.owner, title]
            )
            inserted = database.execute(
                """INSERT INTO turns (thread_id, parent_id, cell_id, request_digest, status, circumstances)
                VALUES (?, ?, ?, ?, ?, '')""",
                [
                    thread.id,
                    history[-1].id if history else None,
                    turn.cell_id,
                    digest(turn.request),
                    turn.status,
                ],
            )
            turn.id = inserted.lastrowid or 0
            _write_turn(database, turn)
            kept = next(
                (at for at, old in enumerate(thread.turns) if old.id != turns[at].id), len(thread.turns)
            )
            query = "UPDATE turns SET position = NULL WHERE thread_id = ? AND position >= ?"
            database.execute(query, [thread.id, kept])
            moved = enumerate((each.id for each in turns[kept:]), kept)
            database.executemany("UPDATE turns SET position = ? WHERE id = ?", moved)
        thread.title, thread.turns = title, turns

    def save_turn(self, thread: Thread, turn: Turn, *added: Message) -> None:
        """Store the turn's state, and `added` after its messages."""
        # First, so that the turn is whole wherever Stop or a full disk cuts the write short.
        turn.messages.extend(added)
        thread.unsaved[turn.id] = turn
        with self._writing(thread):
            pass

    def add_compaction(self, thread: Thread, compaction: Compaction) -> None:
        with self._writing(thread) as database:
            body = _COMPACTION.dump_json(compaction).decode()
            database.execute("INSERT INTO compactions (thread_id, body) VALUES (?, ?)", [thread.id, body])
        thread.compactions.append(compaction)

    def rename(self, thread_id: str, title: str) -> None:
        self.load(thread_id)
        with self._transaction("IMMEDIATE") as database:
            query = "UPDATE threads SET title = ?, revision = revision + 1 WHERE id = ?"
            database.execute(query, [" ".join(title.split()), thread_id])

    def change_owner(self, old: str, new: str) -> None:
        self._rows("UPDATE threads SET owner = ?, revision = revision + 1 WHERE owner = ?", new, old)

    def delete(self, thread_id: str) -> None:
        with self.claim(self.load(thread_id).id), self._transaction("IMMEDIATE") as database:
            database.execute("DELETE FROM threads WHERE id = ?", [thread_id])

    @contextmanager
    def claim(self, thread_id: str) -> Iterator[None]:
        """Be the one writer of a thread. The claim is freed if the kernel dies."""
        path = home_folder() / "claims" / digest(str(self.path), thread_id)[:24]
        try:
            held = file_lock(path).acquire(blocking=False)
        except Timeout:
            raise StoreError(
                f"Thread {thread_id} is in mid-turn elsewhere. Wait for it, or use /new."
            ) from None
        except OSError as error:
            raise StoreError(f"Could not write in {home_folder()}: {error.strerror}.") from error
        with held:
            yield

    def _rows(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():  # Looking writes nothing.
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _writing(self, thread: Thread) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE") as database:
            for turn in thread.unsaved.values():
                _write_turn(database, turn)
            yield database
            query = "UPDATE threads SET updated = ?, revision = revision + 1 WHERE id = ?"
            database.execute(query, [time.time(), thread.id])
        thread.revision += 1
        thread.unsaved.clear()

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        # Opened each time, so that a file which was moved or deleted is never written through a stale handle.
        try:
            with open_database(self.path, self._notify) as database, database:
                database.create_function("casefold", 1, str.casefold)
                database.execute(f"BEGIN {kind}")
                yield database
        except ValidationError as error:
            raise StoreError(f"This thread is damaged in {self.path}. Use /new to start another.") from error
        except sqlite3.IntegrityError as error:
            raise StoreError(f"This thread is no longer in {self.path}. Send your message again.") from error
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"Could not use {self.path}: {error}. Check that its disk has room and can be written."
            ) from error


def _read_turns(database: sqlite3.Connection, thread_id: str) -> list[Turn]:
    turns = []
    for turn_id, circumstances, *fields in database.execute(
        """SELECT id, circumstances, cell_id, status, calls_started FROM turns
        WHERE thread_id = ? AND position IS NOT NULL ORDER BY position""",
        [thread_id],
    ):
        bodies = database.execute("SELECT body FROM messages WHERE turn_id = ? ORDER BY id", [turn_id])
        messages = [_MESSAGE.validate_json(body) for (body,) in bodies]
        turn = Turn(_CIRCUMSTANCES.validate_json(circumstances), messages, *fields)
        turn.id = turn_id
        if turn.status == "running" and turn.answer:  # Only the write that says so was lost.
            turn.status = "done"
        turns.append(turn)
    return turns


def _write_turn(database: sqlite3.Connection, turn: Turn) -> None:
    (stored,) = database.execute("SELECT count(*) FROM messages WHERE turn_id = ?", [turn.id]).fetchone()
    added = turn.messages[stored:]
    said = "".join(f"{message.text.casefold()}\n" for message in added if message.role != "tool")
    database.execute(
        """UPDATE turns SET status = ?, calls_started = ?, circumstances = ?, search_text = search_text || ?
        WHERE id = ?""",
        [
            turn.status,
            turn.calls_started,
            _CIRCUMSTANCES.dump_json(turn.circumstances).decode(),
            said,
            turn.id,
        ],
    )
    database.executemany(
        "INSERT INTO messages (turn_id, body) VALUES (?, ?)",
        [(turn.id, _MESSAGE.dump_json(message).decode()) for message in added],
    )
