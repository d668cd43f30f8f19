"""Installing what a skill's script imports, into the project, the first time that it is missed."""

import importlib
import subprocess
import sys
from types import ModuleType

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.place import current_project
from localcode_jupyter.project.environment import agent_environment
from localcode_jupyter.project.packages import make_importable

PACKAGES = {
    "docx": "python-docx",
    "imageio_ffmpeg": "imageio-ffmpeg",
    "matplotlib": "matplotlib",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "playwright": "playwright",
    "pptx": "python-pptx",
    "reportlab": "reportlab",
}
"""By the name that is imported. Nothing else is installed, so a slip cannot bring a stranger's package."""


def load(module: str) -> ModuleType:
    installed: set[str] = set()
    make_importable(current_project())
    while True:
        try:
            return importlib.import_module(module)
        except ModuleNotFoundError as error:
            package = PACKAGES.get(error.name or "")
            if package is None or package in installed:
                raise
        _install(package)
        installed.add(package)


def _install(package: str) -> None:
    print(f"Installing {package} into the project.")
    with agent_environment(current_project()):
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-input", package]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if run.returncode:
        cause = run.stderr.strip().rpartition("\n")[2]
        raise ToolError(f"Could not install {package}: {cause}. Check the network, or install it yourself.")
