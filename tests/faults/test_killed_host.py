"""A host that dies at any moment, and a download that is cut off."""

import random
from contextlib import closing

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.engine import launch
from localcode_jupyter.engine.cache import cache_contents
from localcode_jupyter.engine.host import main
from localcode_jupyter.engine.models.choice import choose_model
from localcode_jupyter.engine.models.fetch import fetch_model, installed_model
from localcode_jupyter.errors import ModelError
from localcode_jupyter.providers.on_device import OnDevice
from localcode_jupyter.settings import Settings
from tests.faults import errand
from tests.faults.moments import die, pick, seeds, watching
from tests.support.hub import Hub
from tests.support.kernel import Kernel
from tests.support.random_model import random_model
from tests.support.scripted_host import ScriptedHost, script_the_host
from tests.support.session import new_session
from tests.support.user import RecordingUser
from tests.support.waiting import wait_for
from tests.support.workers import KILLED, is_alive

WORKING = ("engine/cache", "engine/context", "engine/reply", "engine/jobs", "engine/server", "engine/loading")
CALL = "<tool_call>\n<function=python>\n<parameter=code>\n{}\n</parameter>\n</function>\n</tool_call>"


class Hosts(list):
    moment = None


def serve_until(scratch, moment=None):
    script_the_host(scratch / "script.json", scratch / "reads.jsonl")
    with watching(WORKING if moment is not None else (), moment) as moments:
        main()
    return die() if moment else moments


@pytest.fixture
def hosts(workers, tmp_path, monkeypatch):
    """Each host that the product starts is a scripted one. The first dies at `hosts.moment`."""
    monkeypatch.setenv("LOCALCODE_MODEL", str(random_model()))
    monkeypatch.setenv("LOCALCODE_PERMISSION_MODE", "auto")
    script = ScriptedHost(tmp_path)
    script.after("Add one", "So.\n</think>\n\n" + CALL.format("runs += [6 * 707]"))
    script.after("4242", "Ok.\n</think>\n\nAdded.")
    hosts = Hosts()

    def spawn(folder):
        if not any(is_alive(host.process) for host in hosts):
            hosts.append(workers.start(serve_until, tmp_path, None if hosts else hosts.moment))

    monkeypatch.setattr(launch, "_spawn", spawn)
    monkeypatch.setattr(OnDevice, "read_ahead", lambda *_: None)  # It could start a host after the test.
    return hosts


def add_one(folder, shell):
    """Go on as the message tells the user to, and give what the tool has done."""
    session = new_session(folder, shell=shell)
    runs = shell.user_ns["runs"] = []
    try:
        session.send(Ask("Add one"))
    except ModelError as error:
        assert "/resume" in str(error)
        session.resume(Ask("")) if session.thread.turns else session.send(Ask("Add one"))
    assert [(turn.status, turn.answer) for turn in new_session(folder).thread.turns] == [("done", "Added.")]
    return runs


@pytest.fixture
def host_moments(rehearsals, hosts, shell, tmp_path):
    if "host" not in rehearsals:
        (tmp_path / "rehearsal").mkdir()
        hosts.moment = ()
        add_one(tmp_path / "rehearsal", shell)
        launch.stop_host()
        rehearsals["host"] = hosts.pop().result()
    return rehearsals["host"]


@pytest.mark.parametrize("seed", seeds(0.2))
def test_at_a_random_moment(folder, shell, hosts, host_moments, seed):
    hosts.moment = pick(host_moments, seed)
    assert add_one(folder, shell) == [4242]
    launch.stop_host()
    assert [host.result() == KILLED for host in hosts] in ([True], [True, False])
    assert all(map(errand.is_sound, folder.glob(".localc/*.sqlite3")))
    assert cache_contents(folder / ".localc/context_cache.sqlite3")


def test_the_hosts_native_log_reaches_no_cell(folder):
    broken = folder / "broken.gguf"
    broken.write_bytes(random_model().read_bytes()[:-100_000])
    with Kernel(folder, {"LOCALCODE_MODEL": str(broken)}) as kernel:
        run = kernel.run("%agent Hello")
    assert "Could not load" in run.error and len(run.reply["traceback"]) == 1
    assert not [output for output in run.outputs if output["output_type"] == "stream"]


def download(folder, name):
    return list(fetch_model(choose_model(Settings(model=name), folder, RecordingUser())))[-1]


def test_a_download_ends_with_its_kernel_and_the_next_one_resumes(folder, home, workers, monkeypatch):
    name, content, hub = "maker/small/small.gguf", b"GGUF" + random.Random(0).randbytes(999_996), Hub()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    hub.files[name], hub.mishaps = content, ["stall"]
    with closing(hub):
        kernel = workers.start(download, folder, name)
        wait_for(lambda: sum(part.stat().st_size for part in home.rglob("*.part")) > 400_000)
        (child,) = kernel.process.children()
        kernel.process.kill()
        wait_for(lambda: not is_alive(child), seconds=10)
        assert installed_model(Settings(model=name), folder) is None
        assert download(folder, name).read_bytes() == content
    assert hub.transfers()[1][1] > 400_000
