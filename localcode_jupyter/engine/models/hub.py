"""Downloading from the Hugging Face hub. Its own client starts a cut file again; this one resumes."""

import contextlib
import hashlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import httpx
import huggingface_hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.constants import ENDPOINT
from huggingface_hub.utils import build_hf_headers
from huggingface_hub.utils import httpx as hub_httpx

from localcode_jupyter.engine.models.child import Report
from localcode_jupyter.engine.models.sources import Refused, fingerprint, size_text
from localcode_jupyter.engine.models.store import require_space
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress

FOR_GOOD = {401: "needs a login", 403: "forbidden", 404: "not found", 410: "gone", 451: "blocked"}
PAUSES = (0.5, 1, 2)
"""Seconds before each new try of a download that gets no further."""
ANSWER_SECONDS = 60
REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str
    size: int
    etag: str

    @property
    def digest(self) -> str | None:
        """The SHA-256, which the hub gives for large files only."""
        return self.etag if re.fullmatch(r"[0-9a-f]{64}", self.etag) else None

    def part_in(self, folder: Path) -> Path:
        # Named by content, so that a file that changed on the hub is not joined to the old one's start.
        return folder / f"{fingerprint((self.name, self.etag, self.size))}.part"


def list_files(repo: str) -> list[str]:
    with _hub_errors():
        return huggingface_hub.list_repo_files(repo)


def describe(repo: str, name: str, revision: str = "main") -> RemoteFile:
    with _hub_errors():
        url = huggingface_hub.hf_hub_url(repo, name, revision=revision)
        found = huggingface_hub.get_hf_file_metadata(url, timeout=ANSWER_SECONDS)
    if found.size is None or not found.etag:
        raise _unreachable("something else answered in its place, such as a network's login page")
    return RemoteFile(name, url, found.size, found.etag)


def download(report: Report, name: str, files: list[RemoteFile], folder: Path) -> list[Path]:
    """Complete and check each file's part in `folder`."""
    parts = [file.part_in(folder) for file in files]
    total = sum(file.size for file in files)
    for stale in set(folder.glob("*.part")) - set(parts):
        stale.unlink()
    require_space(folder, total - _held(parts))

    def advance() -> None:
        held = _held(parts)
        report(Progress(f"Downloading {name}: {size_text(held)} of {size_text(total)}", held / total))

    for file, part in zip(files, parts, strict=True):
        with part.open("ab") as output:
            _fill(file, output, advance)
        if file.digest:
            report(Progress(f"Checking {name}"))
        _check(file, part)
    return parts


def _held(parts: list[Path]) -> int:
    return sum(part.stat().st_size for part in parts if part.exists())


def _fill(file: RemoteFile, output: BinaryIO, advance: Callable[[], None]) -> None:
    pauses, furthest = list(PAUSES), output.tell()
    while output.tell() < file.size:
        try:
            with _hub_errors():
                _append_rest(file, output, advance)
        except ModelError as error:
            if output.tell() > furthest:
                pauses, furthest = list(PAUSES), output.tell()
            if isinstance(error, Refused) or not pauses:
                raise
            time.sleep(pauses.pop(0))


def _append_rest(file: RemoteFile, output: BinaryIO, advance: Callable[[], None]) -> None:
    # httpx drops the token when the hub redirects to another host.
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if output.tell():
        headers["Range"] = f"bytes={output.tell()}-"
    with httpx.stream(
        "GET", file.url, headers=headers, follow_redirects=True, timeout=ANSWER_SECONDS
    ) as reply:
        reply.raise_for_status()
        if reply.status_code != httpx.codes.PARTIAL_CONTENT:
            output.seek(0)
            output.truncate()
        reported = 0.0
        for chunk in reply.iter_bytes():
            output.write(chunk)
            output.flush()  # Stop kills this process, and progress goes by the size on disk.
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                advance()
    if output.tell() < file.size:
        raise _unreachable("it sent only a part of the file")


def _check(file: RemoteFile, part: Path) -> None:
    if part.stat().st_size != file.size or (file.digest and _digest(part) != file.digest):
        part.unlink()
        raise ModelError(f"{file.name} arrived corrupt and was deleted. Try again to download it afresh.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def _hub_errors() -> Iterator[None]:
    try:
        yield
    except (hub_errors.HfHubHTTPError, httpx.HTTPStatusError) as error:
        status = error.response.status_code
        if status in FOR_GOOD:
            raise Refused(f"HTTP {status}, {FOR_GOOD[status]}") from error
        raise _unreachable(f"it answered HTTP {status}") from error
    except hub_errors.OfflineModeIsEnabled as error:
        raise ModelError("The model is not on this machine, and HF_HUB_OFFLINE is set. Unset it.") from error
    except hub_errors.HFValidationError as error:
        raise ModelError(f"{error} Check the `model` setting.") from error
    except (httpx.HTTPError, hub_httpx.HTTPError) as error:
        raise _unreachable(str(error) or type(error).__name__) from error


def _unreachable(cause: str) -> ModelError:
    host = httpx.URL(ENDPOINT).host
    return ModelError(
        f"Could not download the model from {host}: {cause}. Check the network and try again; the download "
        "resumes. With no network, use a GGUF file from elsewhere: `%agent /model PATH`."
    )
