"""The Python packages that the agent installs, kept apart from the user's environment.

They go into a virtual environment that sees the kernel's packages. So pip finds those already there,
and refuses to remove them, as it does anything outside the environment that it runs in.
"""

import importlib
import os
import site
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path
lazy import venv

from localcode_jupyter.locks import locked
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.trust import usable_path

STARTUP_FOLDER = Path(__file__).with_name("startup")

_SCHEME = "nt" if os.name == "nt" else "posix_prefix"


def make_importable(project: Project) -> None:
    """Put the project's packages last on `sys.path`, if it has any. Writes nothing."""
    if any(os.path.lexists(folder / "python") for folder in (project.state, project.private)):
        packages = _inside(environment_folder(project), "purelib")
        if packages.is_dir():
            _add_to_path(packages, packages.stat().st_mtime_ns)


def environment_folder(project: Project) -> Path:
    kind = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}-{sysconfig.get_platform()}"
    return usable_path(project, "python") / kind


def scripts_folder(environment: Path) -> Path:
    return _inside(environment, "scripts")


def create_environment(project: Project) -> Path:
    folder = environment_folder(project)
    python = scripts_folder(folder) / ("python.exe" if os.name == "nt" else "python")
    # venv refuses a path that holds the separator, and then so will pip.
    if not python.exists() and os.pathsep not in str(folder):
        with locked(project.lock):
            for link in python.parent.glob("python*"):
                if not link.exists():  # The Python that made it is gone. The packages are still good.
                    link.unlink()
            if not python.exists():
                venv.create(folder, symlinks=os.name != "nt")
    return folder


def pip_variables(environment: Path) -> dict[str, str]:
    """The `LOCALCODE_` ones are for `startup/sitecustomize.py`."""
    sites = {*site.getsitepackages(), site.getusersitepackages()}
    return {
        "PIP_PYTHON": str(environment),
        "PIP_USER": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "LOCALCODE_PIP_PACKAGES": str(_inside(environment, "purelib")),
        "LOCALCODE_KERNEL_PREFIX": sys.prefix,
        "LOCALCODE_KERNEL_SITES": os.pathsep.join(folder for folder in sys.path if folder in sites),
    }


def _inside(environment: Path, part: str) -> Path:
    return Path(sysconfig.get_path(part, _SCHEME, {"base": str(environment)}))


@lru_cache(maxsize=1)
def _add_to_path(packages: Path, changed_at: int) -> None:
    """Once for each change to the folder, since its `.pth` files are run."""
    site.addsitedir(str(packages))
    importlib.invalidate_caches()
