"""Opening `metadata.sqlite3`: its schema, and what to do with a file that cannot be used."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.locks import has_locks, locked

# Append only. A file's `user_version` counts the migrations that it has had.
MIGRATIONS = {
    "threads as trees of turns": [
        """CREATE TABLE threads (
            id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL,
            updated REAL NOT NULL, revision INTEGER NOT NULL)""",
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
            parent_id INTEGER,  -- the last turn of the history that it ran with
            position INTEGER,  -- NULL once a re-run has replaced it
            cell_id TEXT NOT NULL, request_digest TEXT NOT NULL, status TEXT NOT NULL,
            calls_started INTEGER NOT NULL DEFAULT 0, search_text TEXT NOT NULL DEFAULT '',
            circumstances TEXT NOT NULL)""",
        """CREATE TABLE messages (
            id INTEGER PRIMARY KEY,
            turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, body TEXT NOT NULL)""",
        """CREATE TABLE compactions (
            id INTEGER PRIMARY KEY,
            thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, body TEXT NOT NULL)""",
        "CREATE INDEX threads_by_owner ON threads (owner, updated)",
        "CREATE INDEX turns_by_thread ON turns (thread_id, position)",
        "CREATE INDEX turns_by_cell ON turns (cell_id)",
        "CREATE INDEX turns_by_request ON turns (request_digest)",
        "CREATE INDEX messages_by_turn ON messages (turn_id)",
        "CREATE INDEX compactions_by_thread ON compactions (thread_id)",
    ],
}


@contextmanager
def open_database(path: Path, notify: Callable[[str], None]) -> Iterator[sqlite3.Connection]:
    """A damaged file is kept aside. Where the damage shows only in the block, that raises `StoreError`."""
    with nullcontext() if has_locks(path.parent) else locked(path):
        try:
            connection = _connect(path)
        except sqlite3.DatabaseError as error:
            notify(_keep_aside(path, error))
            connection = _connect(path)
        try:
            with closing(connection):
                yield connection
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{_keep_aside(path, error)} Send your message again.") from error


def _keep_aside(path: Path, error: sqlite3.DatabaseError) -> str:
    if type(error) is not sqlite3.DatabaseError:  # A full disk or a lock raises a subclass.
        raise error
    aside = path.replace(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
    return f"{path} is damaged ({error}). It is kept as {aside.name}, and threads start afresh."


def _connect(path: Path) -> sqlite3.Connection:
    address = str(path) if has_locks(path.parent) else f"{path.as_uri()}?vfs=unix-none"
    # The default rollback journal stays, since a write-ahead log does not work on NFS.
    connection = sqlite3.connect(address, timeout=15, isolation_level=None, uri=True)
    try:
        if _version(connection, path) < len(MIGRATIONS):
            _migrate(connection, path)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer Local Code. It is untouched: upgrade to open it.")
    return version


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another kernel may have come first.
        for statements in list(MIGRATIONS.values())[_version(connection, path) :]:
            for statement in statements:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
