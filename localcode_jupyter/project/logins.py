"""Making ssh, git and curl use the project's keys and passwords, and not the user's.

ssh finds its files by account and git's `.netrc` by HOME, so variables alone cannot move them. The
settings and small wrappers that do are kept in home, where a cloned project cannot supply its own.
"""

import json
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from localcode_jupyter.files import write_atomically
from localcode_jupyter.project.documents import Reader
from localcode_jupyter.project.locate import Project, real_path
from localcode_jupyter.project.trust import usable_path

_USUAL_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
_SYSTEM_SSH_CONFIG = "/etc/ssh/ssh_config"
_GIT_WRAPPER = """\
for word; do
    case $word in clone | fetch | pull | push | ls-remote | remote | submodule)
        export HOME={home}
        unset GIT_CONFIG_GLOBAL
    esac
done
"""


def wrappers_folder(project: Project) -> Path:
    return project.private / "logins" / "bin"


def login_variables(project: Project) -> dict[str, str]:
    """Bring the settings and wrappers up to date with the project's files."""
    wrappers = wrappers_folder(project)
    wrappers.mkdir(parents=True, exist_ok=True)
    home, netrc = wrappers.parent, usable_path(project, ".netrc")
    _keep(home / "ssh_config", _ssh_config(project))
    _keep(home / ".curlrc", _curl_config(usable_path(project, ".curlrc"), netrc))
    _keep(home / ".gitconfig", _git_config())
    use_config = ["-F", str(home / "ssh_config")]
    if os.name == "posix":
        for name in ("ssh", "scp", "sftp"):
            _wrap(wrappers / name, use_config)
        _wrap(wrappers / "git", [], _GIT_WRAPPER.format(home=shlex.quote(str(home))))
        _link(home / ".netrc", netrc)
    return {"CURL_HOME": str(home), "GIT_SSH_COMMAND": shlex.join(["ssh", *use_config])}


def _ssh_config(project: Project) -> str:
    """The first value of an option wins, so the project's own settings come first."""
    folder = usable_path(project, ".ssh")
    with suppress(FileExistsError):  # ssh would not make it, and so would forget every host.
        folder.mkdir(mode=0o700)
    keys = [key for key in sorted(folder.glob("id_*")) if key.suffix != ".pub"]
    paths = [("IdentityFile", key) for key in keys or [folder / name for name in _USUAL_KEYS]]
    paths.append(("UserKnownHostsFile", folder / "known_hosts"))
    options = [f"{option} {_quoted(path).replace('%', '%%')}" for option, path in paths]
    own = Reader(project).read(folder / "config")
    return "\n".join([own, "Host *", *options, "IdentityAgent none", f"Include {_SYSTEM_SSH_CONFIG}", ""])


def _curl_config(curlrc: Path, netrc: Path) -> str:
    lines = ["netrc-optional", f"netrc-file = {_quoted(netrc if netrc.is_file() else Path(os.devnull))}"]
    return "\n".join([*lines, f"config = {_quoted(curlrc)}" if curlrc.is_file() else "", ""])


def _git_config() -> str:
    """The user's name and settings still hold. Their stored passwords do not."""
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    files = [chosen] if chosen else ["~/.config/git/config", "~/.gitconfig"]
    includes = "".join(f"path = {_quoted(real_path(file))}\n" for file in files)
    return f"[include]\n{includes}[credential]\nhelper =\n"


def _quoted(path: Path) -> str:
    return json.dumps(path.as_posix(), ensure_ascii=False)


def _wrap(wrapper: Path, arguments: list[str], preamble: str = "") -> None:
    # Within the agent's own Python, PATH already leads to a wrapper.
    folders = [folder for folder in os.get_exec_path() if Path(folder).parts[-2:] != wrapper.parts[-3:-1]]
    if program := shutil.which(wrapper.name, path=os.pathsep.join(folders)):
        _keep(wrapper, f'#!/bin/sh\n{preamble}exec {shlex.join([program, *arguments])} "$@"\n', mode=0o700)


def _link(path: Path, target: Path) -> None:
    if real_path(path) != real_path(target):
        path.unlink(missing_ok=True)
        with suppress(FileExistsError):  # Another kernel was quicker.
            path.symlink_to(target)


def _keep(path: Path, text: str, mode: int = 0o600) -> None:
    content = os.fsencode(text)
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content, mode=mode)
