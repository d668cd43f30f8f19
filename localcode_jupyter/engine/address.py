"""Where a user's host can be found."""

import getpass
import glob
import hashlib
import json
import os
import socket
import stat
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from localcode_jupyter import __version__
from localcode_jupyter.errors import ModelError
from localcode_jupyter.files import read_text, write_atomically
from localcode_jupyter.home import home_folder

HAS_UNIX_SOCKETS = sys.platform != "win32"


@dataclass(frozen=True)
class Address:
    """A Unix socket or, on Windows, a port on loopback and its token."""

    pid: int
    socket: str | None = None
    port: int = 0
    token: str = ""

    @property
    def base_url(self) -> str:
        return "http://localhost/v1" if self.socket else f"http://127.0.0.1:{self.port}/v1"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX if self.socket else socket.AF_INET) as probe:
            probe.settimeout(2)
            return probe.connect_ex(self.socket or ("127.0.0.1", self.port)) == 0


@dataclass(frozen=True)
class HostFolder:
    """One host's files. They are on this machine, unlike many a home, and private to the user."""

    path: Path

    @classmethod
    def of_this_home(cls) -> HostFolder:
        # Kernels differ in TMPDIR, which can also be too long for a socket's name.
        shared = HAS_UNIX_SOCKETS and os.access("/tmp", os.W_OK)
        user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
        key = hashlib.sha256(os.fsencode(home_folder())).hexdigest()[:12]
        path = Path("/tmp" if shared else tempfile.gettempdir(), f"localcode-{user}-{key}-{__version__}")
        taken = shared and os.path.lexists(path) and path.lstat().st_uid != user
        return cls(home_folder() / f"host-{socket.gethostname()[:16]}-{__version__}" if taken else path)

    def of_all_versions(self) -> list[HostFolder]:
        """Kernels that were started before an upgrade, or in another environment, have their own host."""
        start = glob.escape(self.path.name.removesuffix(__version__))
        return [HostFolder(path) for path in self.path.parent.glob(f"{start}*")]

    @property
    def lock(self) -> Path:
        return self.path / "host.lock"

    @property
    def log(self) -> Path:
        return self.path / "host.log"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._is_private():
            raise ModelError(
                f"{self.path} is not a folder that only you can open. Remove it, then try again."
            )

    def announce(self, address: Address) -> None:
        write_atomically(self.path / "address.json", json.dumps(asdict(address)), mode=0o600)

    def withdraw(self) -> None:
        (self.path / "address.json").unlink(missing_ok=True)

    def address(self) -> Address | None:
        """The running host's, if there is one."""
        try:
            address = Address(**json.loads(read_text(self.path / "address.json")))
            return address if self._is_private() and address.answers() else None
        except OSError, TypeError, ValueError:
            return None

    def _is_private(self) -> bool:
        status = self.path.lstat()
        if not hasattr(os, "getuid"):
            return True  # Windows gives each user a temporary folder of their own.
        return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
