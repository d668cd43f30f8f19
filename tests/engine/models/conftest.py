import pytest

from localcode_jupyter.engine.models import machine
from tests.support.hub import Hub


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    hub = Hub()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    yield hub
    hub.close()


@pytest.fixture
def pretend(monkeypatch):
    """Describe the machine, in GiB."""

    def pretend(memory, cores=8, gpu=0, available=None):
        monkeypatch.setattr(machine, "total_memory", lambda: memory * 2**30)
        monkeypatch.setattr(machine, "available_memory", lambda: (available or memory * 0.8) * 2**30)
        monkeypatch.setattr(machine, "usable_cores", lambda: cores)
        monkeypatch.setattr(machine, "installed_build", lambda: machine.Build("", (), gpu * 2**30))

    return pretend
