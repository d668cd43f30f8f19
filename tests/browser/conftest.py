"""One server, one browser and one tab serve all of these tests. Each has its own project and kernel."""

import os

import pytest
from playwright.sync_api import sync_playwright

from tests.support.lab import Server, Tab, launch_chromium
from tests.support.scripted import ScriptedService


# For the package only: Playwright keeps an event loop running, which other tests must not meet.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("jupyter"))
    yield server
    server.close()


@pytest.fixture(scope="package")
def shared_tab(browser, server):
    return Tab(browser, server)


@pytest.fixture
def model(server):
    model = ScriptedService()
    server.use(model)
    yield model
    model.close()


@pytest.fixture
def project(server, request):
    """The test's folder on the server."""
    folder = server.root / request.node.name[5:40].strip("_").replace("[", "-").replace("]", "")
    folder.mkdir()
    return folder


@pytest.fixture
def tab(shared_tab, server, model):
    yield shared_tab
    if picture := os.environ.get("BROWSER_TEST_SCREENSHOT"):
        shared_tab.page.screenshot(path=picture)
    faults = [fault for fault in shared_tab.faults if "/localcode/" in fault]
    shared_tab.faults.clear()
    shared_tab.close_notebooks()
    server.end_kernels()
    assert not faults


@pytest.fixture
def start(tab, server, project):
    """Open a new notebook of these cells."""

    def start(*sources, name="analysis.ipynb", kernel="python3", panel=True):
        path = f"{project.name}/{name}"
        server.write_notebook(path, *sources, kernel=kernel)
        tab.open(path, panel=panel)
        return path

    return start
