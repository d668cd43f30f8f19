import shutil
from pathlib import Path

SAMPLE = Path(__file__).parents[2] / "notebooks/finance"


def copy_sample(folder):
    """The sample project, less whatever a developer's own use has left in it."""
    shutil.copytree(SAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("outputs", ".localc"))
