import os

import pytest

from localcode_jupyter.engine.launch import stop_host
from localcode_jupyter.keys import ADDRESS_VARIABLES, KEY_VARIABLES
from tests.support.kernel import Kernel
from tests.support.scripted import ScriptedService
from tests.support.session import fresh_shell, new_session

SERVICE_VARIABLES = {*KEY_VARIABLES.values(), *ADDRESS_VARIABLES.values()}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test away from the real user's settings, keys and skills."""
    for name in list(os.environ):
        if name.startswith(("LOCALCODE_", "JPY_")) or name in SERVICE_VARIABLES:
            monkeypatch.delenv(name)
    monkeypatch.setattr("localcode_jupyter.providers.served._profiles", {})  # Ports get used again.
    user = tmp_path / "user"
    user.mkdir()
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    yield user / ".localc"
    stop_host()


@pytest.fixture
def folder(tmp_path):
    """An empty project folder."""
    path = tmp_path / "project"
    path.mkdir()
    return path


@pytest.fixture
def service(monkeypatch):
    """A scripted model, which the environment makes the provider."""
    service = ScriptedService()
    for name, value in service.environment.items():
        monkeypatch.setenv(name, value)
    yield service
    service.close()


@pytest.fixture
def shell(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return fresh_shell()


@pytest.fixture
def session(folder, shell, service):
    return new_session(folder, shell=shell)


@pytest.fixture
def kernel(folder, service):
    with Kernel(folder) as kernel:
        yield kernel
