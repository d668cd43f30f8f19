"""The context cache: what models have read, in an SQLite file. Losing any of it costs only time.

Slices form a tree. Each is filed under a hash of the model and of all tokens before it, so threads share
their common start. A hybrid's checkpoints, and replies that may be resumed, are filed the same way.
"""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from localcode_jupyter.engine.tokens import pack, shared_length, unpack
from localcode_jupyter.errors import StoreError

type Blob = bytes | memoryview
type Kind = Literal["slice", "checkpoint", "passing checkpoint", "reply"]

_FORMAT = 0x4C434331  # Another number means another schema, or another program's file.
_PART_SIZE = 1 << 26
_KEPT_REPLIES = 64
# SQLite rewrites a whole row to change one column, so the bulk has a table of its own.
_SCHEMA = f"""
PRAGMA page_size = 65536;
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, model TEXT, key BLOB, start INTEGER, tokens BLOB,
    size INTEGER, checksum INTEGER, used REAL
);
CREATE INDEX entries_by_key ON entries (key);
CREATE TABLE parts (entry INTEGER REFERENCES entries ON DELETE CASCADE, data BLOB);
CREATE INDEX parts_by_entry ON parts (entry);
PRAGMA application_id = {_FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Prefix:
    """Tokens as one model reads them."""

    model: str
    identity: str
    """Of the weights, and of all else that shapes what they remember."""
    tokens: Sequence[int]

    def key(self, length: int) -> bytes:
        return hashlib.sha256(self.identity.encode() + pack(self.tokens[:length])).digest()


@dataclass(frozen=True)
class Slice:
    id: int
    start: int
    end: int
    """Where it stops agreeing with the prefix that it was found for, or its own end."""
    tokens: list[int]


@dataclass(frozen=True)
class CachedModel:
    model: str
    tokens: int
    slices: int
    checkpoints: int
    size: int
    last_used: float


@dataclass(frozen=True)
class ContextCache:
    path: Path
    limit: int
    """Bytes."""

    def slices(self, prefix: Prefix) -> list[Slice]:
        """The longest run of slices that begins `prefix`. Finding them counts as using them."""
        found: list[Slice] = []
        with self._database() as database:
            digest = hashlib.sha256(prefix.identity.encode())
            while best := _best_slice(database, digest.digest(), found[-1].end if found else 0, prefix):
                digest.update(pack(prefix.tokens[best.start : best.end]))
                found.append(best)
            now = time.time()
            database.executemany(
                "UPDATE entries SET used = ? WHERE id = ?", [(now, each.id) for each in found]
            )
        return found

    def checkpoints(self, prefix: Prefix) -> dict[int, int]:
        """The id of each checkpoint within `prefix`, by its place."""
        rows = []
        with self._database() as database:
            query = "SELECT start, key, id FROM entries WHERE kind LIKE '%checkpoint' AND start <= ?"
            rows = database.execute(query, (len(prefix.tokens),)).fetchall()
        return {start: entry for start, key, entry in rows if key == prefix.key(start)}

    def reply(self, prompt: Prefix) -> list[int]:
        """As much of the last reply to `prompt` as was saved."""
        rows = []
        with self._database() as database:
            query = "SELECT id FROM entries WHERE key = ? AND kind = 'reply'"
            rows = database.execute(query, (prompt.key(len(prompt.tokens)),)).fetchall()
        return unpack(self.read(rows[0][0]) or b"") if rows else []

    def read(self, entry: int) -> bytes | None:
        with self._database() as database:
            parts = database.execute("SELECT data FROM parts WHERE entry = ? ORDER BY rowid", (entry,))
            data = b"".join(part for (part,) in parts)
            query = "SELECT tokens, checksum FROM entries WHERE id = ?"
            for tokens, checksum in database.execute(query, (entry,)).fetchall():
                if checksum != _checksum(tokens, data):
                    raise sqlite3.DatabaseError("The file is damaged.")
                database.execute("UPDATE entries SET used = ? WHERE id = ?", (time.time(), entry))
                return data
        return None

    def write(self, kind: Kind, prefix: Prefix, start: int, data: Blob, *, spare_after: float) -> bool:
        """File `data` under the first `start` tokens; the rest are a slice's own.

        To make room the least recently used go, but none that was used after the time `spare_after`.
        """
        key, tokens = prefix.key(start), pack(prefix.tokens[start:])
        written = False
        with self._database(create=True) as database:
            _drop_superseded(database, kind, key)
            if _make_room(database, self.limit - len(data), spare_after):
                entry = database.execute(
                    "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (kind, prefix.model, key, start, tokens, len(data), _checksum(tokens, data), time.time()),
                ).lastrowid
                parts = ((entry, data[at : at + _PART_SIZE]) for at in range(0, len(data), _PART_SIZE))
                database.executemany("INSERT INTO parts VALUES (?, ?)", parts)
                database.commit()
                written = True
            if self.path.stat().st_size > self.limit:
                database.executescript("PRAGMA incremental_vacuum")
        return written

    def contents(self) -> list[CachedModel]:
        rows = []
        with self._database() as database:
            rows = database.execute(
                "SELECT model, SUM(LENGTH(tokens)) / 4, SUM(kind = 'slice'), SUM(kind LIKE '%checkpoint'),"
                " SUM(size), MAX(used) FROM entries GROUP BY model ORDER BY MAX(used) DESC"
            ).fetchall()
        return [CachedModel(*row) for row in rows]

    def delete(self) -> None:
        for suffix in ("", "-journal"):
            self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)

    @contextmanager
    def _database(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """A block that fails is left quietly, and a damaged file deleted. Each opens the file anew."""
        try:
            with closing(self._connect(create)) as database, database:
                yield database
        except sqlite3.OperationalError, OSError:
            pass  # Locked, read-only or full: it may work next time.
        except sqlite3.DatabaseError, TypeError, ValueError:
            with suppress(OSError):
                self.delete()

    def _connect(self, create: bool) -> sqlite3.Connection:
        """Where the file is missing or unusable, a database with no tables stands in."""
        try:
            if create and not self.path.exists():
                self.path.touch(mode=0o600)
            return _open(self.path)
        except sqlite3.OperationalError, OSError:
            pass
        except sqlite3.DatabaseError:
            with suppress(sqlite3.Error, OSError):
                self.delete()
                return self._connect(create)
        return sqlite3.connect(":memory:")


def cache_contents(path: Path) -> list[CachedModel]:
    return ContextCache(path, 0).contents()


def clear_cache(path: Path) -> int:
    """Return the bytes that were freed. A running host simply starts a new file."""
    try:
        size = path.stat().st_size if path.exists() else 0
        ContextCache(path, 0).delete()
    except OSError as error:
        raise StoreError(f"Could not delete {path}: {error.strerror}.") from error
    return size


def _open(path: Path) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=0.2)
        on_failure.callback(database.close)
        # Checksums catch what a power cut leaves half written.
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF"
        )
        if path.stat().st_size == 0:
            database.executescript(_SCHEMA)
        if database.execute("PRAGMA application_id").fetchone() != (_FORMAT,):
            raise sqlite3.DatabaseError("This is not a context cache.")
        on_failure.pop_all()
    return database


def _best_slice(database: sqlite3.Connection, key: bytes, start: int, prefix: Prefix) -> Slice | None:
    candidates = []
    for entry, packed in database.execute(
        "SELECT id, tokens FROM entries WHERE key = ? AND kind = 'slice'", (key,)
    ):
        tokens = unpack(packed)
        if shared := shared_length(tokens, prefix.tokens[start : start + len(tokens)]):
            candidates.append(Slice(entry, start, start + shared, tokens))
    return max(candidates, key=lambda candidate: candidate.end, default=None)


def _drop_superseded(database: sqlite3.Connection, kind: Kind, key: bytes) -> None:
    if kind == "passing checkpoint":
        database.execute("DELETE FROM entries WHERE kind = ?", (kind,))
    if kind == "reply":
        old = "SELECT id FROM entries WHERE kind = 'reply' ORDER BY id DESC LIMIT -1 OFFSET ?"
        query = f"DELETE FROM entries WHERE kind = 'reply' AND (key = ? OR id IN ({old}))"
        database.execute(query, (key, _KEPT_REPLIES))


def _make_room(database: sqlite3.Connection, limit: int, spare_after: float) -> bool:
    (size,) = database.execute("SELECT TOTAL(size) FROM entries").fetchone()
    # A slice is useless without those before it, so of those that were used together the last goes first.
    oldest = "SELECT id, size FROM entries WHERE used < ? ORDER BY used, start DESC LIMIT 1"
    while size > limit >= 0 and (row := database.execute(oldest, (spare_after,)).fetchone()):
        database.execute("DELETE FROM entries WHERE id = ?", row[:1])
        size -= row[1]
    return bool(size <= limit)


def _checksum(tokens: bytes, data: Blob) -> int:
    return zlib.crc32(data, zlib.crc32(tokens))
