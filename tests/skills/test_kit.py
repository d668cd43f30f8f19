import importlib.util
import re
import sys
import zipfile

import pytest

from localcode_jupyter import kit
from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import installing
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.skills import load_skills, skill_text


def test_the_nine_skills_load_and_stay_short(folder):
    skills = load_skills(locate_project(folder), confirm=lambda question: False)
    assert len(skills.by_name) == 9
    assert not skills.problems
    assert len(skills.listing()) < 900
    assert max(len(skill_text(skill)) for skill in skills.by_name.values()) < 700


def test_each_skill_names_its_functions_and_each_one_imports(folder):
    skills = load_skills(locate_project(folder), confirm=lambda question: False).by_name
    for script, functions in kit.SCRIPTS.items():
        named = re.findall(r"(\w+)\(", skill_text(skills[script.partition(".")[0]]))
        assert set(functions) <= set(named)
        assert all(callable(getattr(kit, function)) for function in functions)


@pytest.fixture
def script(tmp_path, monkeypatch):
    """A script whose package is missing, and an index on disk."""
    (tmp_path / "needy_script.py").write_text("from kit_test_package import ANSWER")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(installing.PACKAGES, "kit_test_package", "kit-test-package")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    yield "needy_script"
    for module in ("needy_script", "kit_test_package"):
        sys.modules.pop(module, None)


def test_a_missing_package_is_installed_into_the_project(script, tmp_path, folder):
    with zipfile.ZipFile(tmp_path / "kit_test_package-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("kit_test_package.py", "ANSWER = 42")
        facts = "kit_test_package-1.dist-info"
        wheel.writestr(f"{facts}/METADATA", "Metadata-Version: 2.1\nName: kit-test-package\nVersion: 1\n")
        wheel.writestr(f"{facts}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{facts}/RECORD", "")
    assert installing.load(script).ANSWER == 42
    assert importlib.util.find_spec("kit_test_package").origin.startswith(str(folder / ".localc/python"))


def test_an_install_that_fails_says_so(script):
    with pytest.raises(ToolError, match=r"Could not install kit-test-package: .*No matching distribution"):
        installing.load(script)


def test_only_listed_packages_are_installed():
    with pytest.raises(ModuleNotFoundError):
        installing.load("not_in_the_list")
