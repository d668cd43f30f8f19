"""Reading the text files that steer the agent, as people really save them."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from localcode_jupyter.home import home_folder
from localcode_jupyter.project.locate import Project, real_path
from localcode_jupyter.project.trust import is_recorded, record

type Confirm = Callable[[str], bool]
"""Asks the user a yes-or-no question. The answer is no where nobody can be asked."""

LONGEST_DOCUMENT = 1_000_000

# Normalising a run of accents takes time by the square of its length, so text goes in by pieces.
_PIECE = re.compile("(?s).{1,500}[\u0300-\u036f]{0,8}")
_SECRET_FOLDERS = {".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", "gcloud", "secrets", ".secrets"}
_SECRET_FILE = re.compile(
    r"""\.env(rc|[._-].*)? | .*\.(env|pem|key|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfvars|tfstate)
    | [._](netrc|curlrc|pgpass|npmrc|pypirc|htpasswd|renviron|databrickscfg|my\.cnf|s3cfg|boto|\w+_history)
    | id_(rsa|dsa|ecdsa|ed25519).* | (kaggle|mcp|service[_-]?account.*|client_secret.*)\.json
    | (.*[._-])?(secrets?|credentials?|passwords?|(api|access)[_-]?keys?|token)
      (\.(json|ya?ml|toml|ini|cfg|txt|csv|xlsx))?""",
    re.VERBOSE,
)
_HARMLESS_ENDINGS = (".example", ".sample", ".template", ".pub")


def is_likely_secret(path: Path, inside: Path | None = None) -> bool:
    """Judged by name. The folders above `inside` say nothing, or all of a workspace might be secret."""
    if inside and path.is_relative_to(inside):
        path = path.relative_to(inside)
    parts = [part.lower() for part in path.parts]
    if not parts or parts[-1].endswith(_HARMLESS_ENDINGS):
        return False
    holds_remote_passwords = parts[-2:] == [".git", "config"]
    return holds_remote_passwords or bool(_SECRET_FOLDERS & set(parts) or _SECRET_FILE.fullmatch(parts[-1]))


def tidy(text: str) -> str:
    """The same text whatever editor saved it: no trailing spaces, and one form of space and accent."""
    composed = _PIECE.sub(lambda piece: unicodedata.normalize("NFC", piece[0]), text)
    lines = (line.rstrip() for line in composed.replace("\xa0", " ").split("\n"))
    return "\n".join(lines).strip("\n")


def split_entries(text: str) -> list[str]:
    entries = (entry.strip() for entry in re.split(r"(?m)^[^\S\n]*§$", tidy(text)))
    return [entry for entry in entries if entry]


def read_document(path: Path, limit: int = LONGEST_DOCUMENT, *, cut: bool = False) -> str:
    """Past `limit` characters it is refused, or `cut`. Raises what `reason` puts in words."""
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
        raise OSError("it is not an ordinary file")
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(limit)
        if not cut and file.read(1):
            raise OSError(f"it has over {limit:,} characters")
    if "\0" in text:
        raise UnicodeError
    return text


def reason(error: OSError | UnicodeError) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text. Save it as UTF-8"
    return error.strerror or str(error)


@dataclass
class Reader:
    """Reads a project's documents, and notes what goes wrong so that the rest still load."""

    project: Project
    confirm: Confirm = lambda question: False
    will_write: bool = False
    """What is read here is also written, with no further question."""
    problems: list[str] = field(default_factory=list)

    def read(self, path: Path, limit: int = LONGEST_DOCUMENT, *, cut: bool = False) -> str:
        """Empty if the file is missing or cannot be read. It does not judge links: see `may_follow`."""
        try:
            return read_document(path, limit, cut=cut)
        except (OSError, UnicodeError) as error:
            if not isinstance(error, FileNotFoundError):
                self.note(path, f"could not be read: {reason(error)}")
            elif path.is_symlink():
                self.note(path, f"links to {path.readlink()}, which is missing")
            return ""

    def may_follow(self, path: Path) -> bool:
        """A doubtful link needs a yes, which is remembered."""
        target = real_path(path)
        doubt = self._doubt(target) if target != path and os.path.lexists(path) else ""
        link = f"{path}\n{target}"
        if not doubt or is_recorded(self.project, "link", link):
            return True
        if self.confirm(f"{self.project.label(path)} links to {target}, which {doubt}. Use it?"):
            record(self.project, "link", link)
            return True
        self.note(path, f"was not used: it links to {target}, which {doubt}")
        return False

    def note(self, path: Path, problem: str) -> None:
        self.problems.append(f"{self.project.label(path)} {problem}.")

    def _doubt(self, target: Path) -> str:
        workspace = self.project.workspace
        if target.is_relative_to(home_folder()) or is_likely_secret(target, workspace):
            return "may hold secrets"
        if not (workspace and target.is_relative_to(workspace)):
            return "is outside the workspace"
        return "the agent would then change without asking" if self.will_write else ""
