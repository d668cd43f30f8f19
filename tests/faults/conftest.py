import pytest

pytest.register_assert_rewrite("tests.faults.errand")

from tests.faults import errand  # noqa: E402
from tests.support.workers import Workers  # noqa: E402


@pytest.fixture(scope="session")
def workers():
    with Workers("tests.faults.warm") as workers:
        yield workers


@pytest.fixture(scope="session")
def rehearsals():
    return {}


@pytest.fixture
def moments(rehearsals, workers, model, tmp_path):
    """Those of one errand with no fault, in a project of its own."""
    if "kernel" not in rehearsals:
        (tmp_path / "rehearsal").mkdir()
        rehearsals["kernel"] = workers.run(errand.run_until, tmp_path / "rehearsal")
        model.requests.clear()
    return rehearsals["kernel"]


@pytest.fixture
def model(service):
    service.otherwise = errand.next_reply
    return service
