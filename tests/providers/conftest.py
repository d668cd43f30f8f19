import pytest

from localcode_jupyter.providers import replies, served
from tests.support.services import STAND_INS
from tests.support.web import Site


@pytest.fixture(autouse=True)
def fresh_start(monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(served, "_profiles", {})  # A port may be given out twice.


@pytest.fixture
def start(monkeypatch):
    """Starts a provider's stand-in, and makes that provider the chosen one."""
    started = {}

    def start(provider):
        if provider not in started:
            started[provider] = STAND_INS[provider]().__enter__()
        for name, value in started[provider].environment.items():
            monkeypatch.setenv(name, value)
        return started[provider]

    yield start
    for stand_in in started.values():
        stand_in.__exit__()


@pytest.fixture(params=STAND_INS)
def stand_in(request, start):
    return start(request.param)


@pytest.fixture
def site():
    with Site() as site:
        yield site
