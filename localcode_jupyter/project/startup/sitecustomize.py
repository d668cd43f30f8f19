"""Runs as each Python that the agent starts begins. `packages.py` puts this folder on PYTHONPATH.

PYTHONPATH alone would put the project's packages before the environment's, and offer them to Pythons
of other versions. Any Python 3 may run this file, so it imports nothing of ours.
"""

import os
import site
import sys


def join_project() -> None:
    packages = os.environ.get("LOCALCODE_PIP_PACKAGES", "")
    if _is_running_in("LOCALCODE_KERNEL_PREFIX"):
        site.addsitedir(packages)
    elif _is_running_in("PIP_PYTHON"):
        own = [folder for folder in sys.path if _same(folder, packages)]
        sys.path[:] = [folder for folder in sys.path if folder not in own]
        kernel_sites = os.environ.get("LOCALCODE_KERNEL_SITES", "").split(os.pathsep)
        for folder in kernel_sites:
            site.addsitedir(folder)
        sys.path.extend(own)
        # With `--ignore-installed --prefix`, pip is fetching what a build needs, apart from everything.
        if "__pip-runner__" in sys.argv[0] and "install" in sys.argv and "--prefix" not in sys.argv:
            _pin(kernel_sites)


def run_hidden_sitecustomize() -> None:
    """The environment may have a file of this name too."""
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    here = __file__.rpartition(os.sep)[0]
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


def _is_running_in(variable: str) -> bool:
    return _same(sys.prefix, os.environ.get(variable, ""))


def _same(one: str, other: str) -> bool:
    return bool(one and other) and os.path.realpath(one) == os.path.realpath(other)


def _pin(kernel_sites: "list[str]") -> None:
    """Hold pip to the environment's versions. Any other would be installed and then never imported."""
    import atexit
    import re
    import tempfile
    from importlib.metadata import distributions

    pins: dict[str, str] = {}
    for each in distributions(path=kernel_sites):
        pin = f"{each.name}=={each.version}"
        # One version that is not in the standard form would make pip reject them all.
        if re.fullmatch(r"[\w.-]+==\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z\d.]+)?", pin):
            pins.setdefault(re.sub(r"[_.-]+", "-", each.name).lower(), pin)
    with tempfile.NamedTemporaryFile("w", prefix="kernel-packages-", suffix=".txt", delete=False) as file:
        file.write("\n".join(pins.values()))
    atexit.register(os.unlink, file.name)
    sys.argv.insert(sys.argv.index("install") + 1, f"--constraint={file.name}")


if __name__ == "sitecustomize":
    join_project()
    run_hidden_sitecustomize()
