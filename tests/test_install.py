"""The package as users get it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.kernel import Kernel
from tests.support.scripted import call, python

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's files as they stand, committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "All", cwd=folder
    )
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_with_its_built_in_skills(repository, source, folder, service, tmp_path):
    wanted, target = f"git+{repository.as_uri()}", tmp_path / "installed"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, repository)
        (wanted,) = tmp_path.glob("*.whl")
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        target,
        wanted,
    )

    profile = "from localcode_jupyter.kit import profile_table\nprofile_table(sales)"
    service.say(call("read", path="$explore-data"), python(profile), "Done.")
    with Kernel(folder, {"PYTHONPATH": str(target)}) as kernel:
        kernel.run("import localcode_jupyter, pandas; sales = pandas.DataFrame({'amount': [10, 32]})")
        assert kernel.run("%agent --auto Explore sales").ok
        assert Path(kernel.value("localcode_jupyter.__file__")).is_relative_to(target)
    skill, profiled = (
        message["content"] for message in service.requests[-1]["messages"] if message["role"] == "tool"
    )
    assert str(target) in skill and "amount" in profiled and "Error" not in profiled
    assert (target / "share/jupyter/labextensions/localcode/package.json").exists()
