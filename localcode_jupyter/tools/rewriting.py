"""What `write` and `edit` share: the diff, the careful write, and taking it back."""

import codecs
import difflib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.project.locate import folders_up, real_path
from localcode_jupyter.tools.base import Action, Change, Intent, Outcome
from localcode_jupyter.tools.paths import Target

_LARGEST_FILE = 20_000_000
_CONTEXT_LINES = 3
_MOST_LINES_COMPARED = 1000


@dataclass(frozen=True)
class TextFile:
    """A file as it was when the call was planned."""

    target: Target
    content: bytes | None
    """None if it does not exist."""
    text: str

    @classmethod
    def open(cls, target: Target) -> TextFile:
        if not os.path.lexists(target.path):
            return cls(target, None, "")
        _check_replaceable(target)
        content = target.path.read_bytes()
        try:
            return cls(target, content, content.decode("utf-8-sig"))
        except UnicodeError:
            raise ToolError(f"{target.label} is not UTF-8 text. Change it with python.") from None

    def with_its_line_ends(self, text: str) -> str:
        if "\n" not in self.text:
            return text
        mostly_crlf = 2 * self.text.count("\r\n") > self.text.count("\n")
        return text.replace("\r\n", "\n").replace("\n", "\r\n" if mostly_crlf else "\n")

    def rewrite(self, verb: str, text: str, done: str) -> Action:
        """`done` is all that the model is told, since replay needs the same result every time."""
        mark = codecs.BOM_UTF8 if (self.content or b"").startswith(codecs.BOM_UTF8) else b""
        content = mark + (text.removeprefix("\ufeff") if mark else text).encode()
        diff = diff_lines(self.text, text)
        title = f"{'Create' if self.content is None else verb} {self.target.label}"
        return Action(
            Intent(self.target.access, title, "\n".join(diff), "diff"),
            lambda: self._save(content, diff, done),
        )

    def _save(self, content: bytes, diff: list[str], done: str) -> Outcome:
        path, label = self.target.path, self.target.label
        try:
            if not _holds(path, self.content):
                raise ToolError(f"{label} changed while this waited, so nothing was written. Read it again.")
            if content == self.content:
                return Outcome(done, "No change.")
            made = [folder for folder in folders_up(path.parent) if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
        except OSError as error:
            raise ToolError(f"Could not write {label}: {error.strerror}. Nothing was changed.") from error
        added, removed = (sum(line.startswith(sign) for line in diff) for sign in "+-")
        change = Change(label, lambda: self._revert(content, made))
        return Outcome(done, f"+{added:,} -{removed:,} lines", changes=(change,))

    def _revert(self, written: bytes, made: list[Path]) -> None:
        path, label = self.target.path, self.target.label
        try:
            if not _holds(path, written):
                raise ToolError(f"{label} has changed since the agent wrote it.")
            if self.content is None:
                path.unlink()
            else:
                write_atomically(path, self.content)
        except OSError as error:
            raise ToolError(f"Could not put {label} back: {error.strerror}.") from error
        with suppress(OSError):  # A folder stays if it has gained anything.
            for folder in made:
                folder.rmdir()


def diff_lines(before: str, after: str) -> list[str]:
    """A unified diff. difflib's time grows with the square of the lines, so it gets only what differs."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    start = max(_common_start(old, new) - _CONTEXT_LINES, 0)
    old, new = old[start:], new[start:]
    end = max(_common_start(old[::-1], new[::-1]) - _CONTEXT_LINES, 0)
    old, new = old[: len(old) - end], new[: len(new) - end]
    groups = (
        difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
        if min(len(old), len(new)) <= _MOST_LINES_COMPARED
        else [[("replace", 0, len(old), 0, len(new))]]
    )
    lines = []
    for group in groups:
        lines.append(f"@@ line {start + group[0][1] + 1} @@")
        for kind, old_from, old_to, new_from, new_to in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_from:old_to]]
            lines += ["+" + line for line in new[new_from:new_to] if kind != "equal"]
    return [line.rstrip("\r\n") for line in lines]


def _check_replaceable(target: Target) -> None:
    path, label = target.path, target.label
    if not path.is_file():
        raise ToolError(f"{label} is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
    if path.suffix.lower() == ".ipynb":  # No kernel can tell which notebooks are open in other tabs.
        raise ToolError(f"{label} is a notebook, which an editor may have open. Use the notebook tool.")
    if not os.access(path, os.W_OK):  # Replacing a file would get past its mode.
        raise ToolError(f"{label} is read-only.")
    if path.stat().st_size > _LARGEST_FILE:
        raise ToolError(f"{label} is too large to show a diff of. Change it with python.")


def _holds(path: Path, content: bytes | None) -> bool:
    if real_path(path) != path:  # A link has appeared on the way to it.
        return False
    return path.read_bytes() == content if path.is_file() else content is None and not path.exists()


def _common_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))
