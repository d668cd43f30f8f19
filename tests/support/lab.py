"""A real Jupyter server with the extension from this checkout, and a browser tab on it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import nbformat
from playwright.sync_api import expect

from localcode_jupyter.conversation import AssistantMessage, UserMessage
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.state import create_state
from localcode_jupyter.project.threads.records import Circumstances, Turn
from localcode_jupyter.project.threads.store import ThreadStore, new_thread
from tests.support.models import CACHE

CHECKOUT = Path(__file__).parents[2]
PATIENCE_MS = int(os.environ.get("BROWSER_TEST_PATIENCE_MS", 40_000))
expect.set_options(timeout=PATIENCE_MS)

# The first prompts of a fresh JupyterLab would cover what the tests click.
_QUIET = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}


def launch_chromium(playwright):
    """The system's Chromium, or else the one that `playwright install chromium` fetched."""
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


def ipykernel_6():
    """A folder that, first on the path, makes a kernel ipykernel 6."""
    folder = CACHE / "ipykernel-6.31"
    if not (folder / "ipykernel").exists():
        install = [
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--target",
            folder,
            "ipykernel==6.31.*",
            "nest-asyncio",
        ]
        subprocess.run([sys.executable, "-m", *install], check=True)
    return folder


class Server:
    """Serves JupyterLab at /lab and Notebook 7 at /notebooks, and keeps all that it writes under `top`."""

    def __init__(self, top, application="jupyterlab"):
        self.root, self.user, self._data = top / "root", top / "user", top / "data"
        self.home = self.user / ".localc"
        self.token = secrets.token_hex(8)
        for folder in (self.root, self.user, self._data / "labextensions"):
            folder.mkdir(parents=True)
        (self._data / "labextensions" / "localcode").symlink_to(CHECKOUT / "labextension")
        for name, values in _QUIET.items():
            _write_json(self.user / ".jupyter/lab/user-settings" / f"{name}.jupyterlab-settings", values)
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            self.port = spare.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api", params={"token": self.token}, timeout=60, trust_env=False
        )
        self.log = top / "server.log"
        self._start(application)

    def add_kernel(self, name, *, before="pass", language="python", **environment):
        launch = f"{before}; from ipykernel import kernelapp; kernelapp.launch_new_instance()"
        argv = [sys.executable, "-c", launch, "-f", "{connection_file}"]
        spec = {"argv": argv, "display_name": name, "language": language, "env": environment}
        _write_json(self._data / "kernels" / name / "kernel.json", spec)

    def configure(self, **settings):
        self.home.mkdir(exist_ok=True)
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        (self.home / "settings.toml").write_text("".join(lines))

    def use(self, service, **settings):
        address = service.environment["LOCALCODE_BASE_URL"]
        self.configure(provider="openai-compatible", base_url=address, model="scripted", **settings)

    def write_notebook(self, path, *sources, kernel="python3"):
        """The cells' ids are c0, c1 and so on."""
        cells = [
            nbformat.v4.new_code_cell(source, id=f"c{place}") for place, source in enumerate(sources or [""])
        ]
        metadata = {"kernelspec": {"name": kernel, "display_name": kernel, "language": "python"}}
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), self.root / path)

    def store_thread(self, folder, messages, answer):
        """Give the panel of the folder's analysis.ipynb a past."""
        with patch.dict(os.environ, LOCALCODE_HOME=str(self.home)):
            project = locate_project(folder)
            create_state(project)
        store = ThreadStore(project.state / "metadata.sqlite3", print)
        thread = new_thread("panel of analysis.ipynb")
        for number in range(messages // 2):
            said = [UserMessage(f"Question {number}"), AssistantMessage(answer)]
            store.add_turn(thread, Turn(Circumstances(10**6), said, status="done"), thread.turns, [])

    def end_kernels(self):
        for session in self.api.get("/sessions").json():
            self.api.delete(f"/sessions/{session['id']}")

    def close(self):
        self.api.close()
        self._process.terminate()
        self._process.wait(60)

    def _start(self, application):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("LOCALCODE_", "JPY_"))
        }
        own = {"HOME": self.user, "JUPYTER_PATH": self._data, "MPLCONFIGDIR": CACHE / "matplotlib"}
        options = [
            f"--ServerApp.root_dir={self.root}",
            f"--ServerApp.port={self.port}",
            f"--IdentityProvider.token={self.token}",
            "--ServerApp.ip=127.0.0.1",
            "--ServerApp.allow_root=True",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--no-browser",
        ]
        with self.log.open("w") as log:
            command = [sys.executable, "-m", application, *options]
            self._process = subprocess.Popen(command, env=inherited | own, stdout=log, stderr=log)
        while self._process.poll() is None:
            with suppress(httpx.TransportError):
                return self.api.get("/status")
            time.sleep(0.1)
        raise RuntimeError(self.log.read_text())


def _write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class Tab:
    """A user at one browser tab. What is not about Local Code goes through JupyterLab's commands."""

    def __init__(self, browser, server, address="/lab", size=(1280, 800), **options):
        self.server = server
        context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        context.set_default_timeout(PATIENCE_MS)
        self.page = context.new_page()
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.add_init_script("window.shown = () => window.jupyterapp.shell.currentWidget")
        self.panel = self.page.get_by_role("region", name="Local Code")
        self.box = self.panel.get_by_role("textbox", name="Message")
        self.log = self.panel.get_by_role("log")
        self.notebook = self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
        self.page.goto(f"{server.url}{address}?token={server.token}")
        self._wait_for_application()

    def close(self):
        self.page.context.close()

    def reload(self):
        path = self.page.evaluate("() => shown().context.path")
        self.page.reload()
        self._wait_for_application()
        self.command("docmanager:open", path=path)  # JupyterLab saves its layout only now and then.

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def open(self, path, *, panel=True):
        self.command("docmanager:open", path=path)
        self.wait_for_kernel(path)
        if panel:
            self.show_panel()

    def wait_for_kernel(self, path):
        self.page.wait_for_function(
            """path => shown()?.context?.path === path
                && shown().sessionContext.session?.kernel?.status === "idle" """,
            arg=path,
        )

    def show_panel(self):
        self.command("localcode:chat")
        expect(self.panel).to_have_attribute("data-state", "ready")
        expect(self.panel.locator(".lc-model")).not_to_be_empty()

    def close_notebooks(self):
        self.page.evaluate(
            "() => { for (const view of [...jupyterapp.shell.widgets('main')]) view.dispose() }"
        )

    def say(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def wait_for_end(self, text):
        expect(self.log).to_contain_text(text)
        expect(self.log).to_have_attribute("aria-busy", "false")

    def cell(self, place):
        return self.notebook.locator(".jp-Cell").nth(place)

    def cells(self):
        return self.page.evaluate("() => shown().context.model.toJSON().cells")

    def sources(self):
        return self.page.evaluate("() => shown().model.sharedModel.cells.map(cell => cell.getSource())")

    def type_in_cell(self, place, source):
        self.page.evaluate(
            "([n, text]) => shown().model.cells.get(n).sharedModel.setSource(text)", [place, source]
        )

    def start_cell(self, place):
        self.page.evaluate(
            "n => { shown().content.activeCellIndex = n; jupyterapp.commands.execute('notebook:run-cell') }",
            place,
        )

    def run_cell(self, place):
        self.page.evaluate("n => { shown().content.activeCellIndex = n }", place)
        self.command("notebook:run-cell")

    def rename(self, old, new):
        self.page.evaluate(
            "async ([old, path]) => { await jupyterapp.serviceManager.contents.rename(old, path) }",
            [old, new],
        )

    def restart(self):
        self.page.evaluate("() => shown().sessionContext.restartKernel()")

    def restart_and_run_all(self):
        self.page.evaluate("() => { window.done = jupyterapp.commands.execute('notebook:restart-run-all') }")
        self.page.get_by_role("dialog").get_by_role("button", name="Confirm").click()
        self.page.evaluate("async () => { await window.done }")

    def value(self, expression):
        """The `repr` of an expression in the notebook's kernel."""
        result = self.page.evaluate(
            """async it => {
                const request = { code: "", silent: true, user_expressions: { it } };
                const reply = await shown().sessionContext.session.kernel.requestExecute(request).done;
                return reply.content.user_expressions.it;
            }""",
            expression,
        )
        return result["data"]["text/plain"] if result["status"] == "ok" else result["ename"]

    def _wait_for_application(self):
        self.page.wait_for_function("() => window.jupyterapp")
        self.page.evaluate("async () => { await jupyterapp.restored }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
