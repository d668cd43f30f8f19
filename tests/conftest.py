import os

import pytest

from localcode_jupyter.keys import KEY_VARIABLES


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test away from the real user's settings, keys and skills."""
    for name in list(os.environ):
        if name.startswith(("LOCALCODE_", "JPY_")) or name in KEY_VARIABLES.values():
            monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    return user / ".localc"


@pytest.fixture
def folder(tmp_path):
    """An empty project folder."""
    path = tmp_path / "project"
    path.mkdir()
    return path
