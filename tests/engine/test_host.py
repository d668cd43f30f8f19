"""The host process, as the provider uses it."""

import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import httpx
import psutil
import pytest

from localcode_jupyter.conversation import Request, UserMessage
from localcode_jupyter.engine import loading
from localcode_jupyter.engine.address import HostFolder
from localcode_jupyter.engine.cache import cache_contents, clear_cache
from localcode_jupyter.engine.launch import HOST_VARIABLES, host_status, running_host, stop_host
from localcode_jupyter.engine.llama.gpus import Gpu
from localcode_jupyter.engine.llama.weights import Weights
from localcode_jupyter.engine.speed import SpeedPoint, average_speed, speed_plot
from localcode_jupyter.errors import ContextOverflow, ModelError
from localcode_jupyter.events import TextDelta
from localcode_jupyter.providers.on_device import OnDevice, read_ahead
from localcode_jupyter.settings import Settings
from tests.support.engine import prose
from tests.support.models import smollm2_135m
from tests.support.random_model import HYBRID, random_model
from tests.support.scripted_host import PAUSE, ScriptedHost
from tests.support.user import RecordingUser
from tests.support.waiting import wait_for

SHORT = Request("", [UserMessage("Hello")], max_tokens=5)
ENDLESS = Request("", [UserMessage("Go on")])


@pytest.fixture
def provider(folder):
    def provider(path=None, **settings):
        settings = Settings(model=str(path or random_model()), thinking_budget=0, **settings)
        return OnDevice(settings, folder, RecordingUser())

    return provider


def reply(provider, request=SHORT):
    return list(provider.stream(request))[-1].message


def writing(provider, request=ENDLESS):
    events = provider.stream(request)
    next(event for event in events if isinstance(event, TextDelta))
    return closing(events)


def start_special_host(setup):
    program = f"from localcode_jupyter.engine import address, host; {setup}"
    process = subprocess.Popen([sys.executable, "-c", program], env=os.environ | HOST_VARIABLES)
    wait_for(HostFolder.of_this_home().address)
    return process


def test_a_real_model_answers_and_a_second_turn_reads_only_its_new_tokens(provider, folder, home):
    home.mkdir()
    on_device, cache = provider(smollm2_135m()), folder / "context_cache.sqlite3"
    model = list(on_device.load())[-1]
    request = Request(
        "Be brief. " * 9, [UserMessage("What is the capital of France?")], max_tokens=16, cache_file=cache
    )
    first = reply(on_device, request)
    second = reply(
        on_device, replace(request, messages=[*request.messages, first, UserMessage("And of Italy?")])
    )

    assert (model.name, model.context_window, model.calls_tools) == ("smollm2-135m", 8192, False)
    assert ("Paris" in first.text, "Rome" in second.text) == (True, True)
    assert second.usage.cached_tokens >= first.usage.input_tokens + first.usage.output_tokens - 1
    assert stop_host() and not stop_host() and host_status() is None
    assert all(rate > 0 for rate in vars(average_speed(smollm2_135m())).values())
    assert [(each.model, each.tokens > 60) for each in cache_contents(cache)] == [("smollm2-135m", True)]
    assert stat.S_IMODE(cache.stat().st_mode) == 0o600
    assert clear_cache(cache) > 0 and cache_contents(cache) == [] and not cache.exists()


def test_kernels_that_start_at_once_share_one_private_host_outside_their_process_group(provider):
    with ThreadPoolExecutor(3) as kernels:
        addresses = set(kernels.map(lambda _: running_host(), range(3)))
        texts = set(kernels.map(lambda _: reply(provider()).text, range(3)))

    (address,) = addresses
    assert len(texts) == 1
    assert os.getsid(address.pid) != os.getsid(0)
    assert stat.S_IMODE(HostFolder.of_this_home().path.stat().st_mode) == 0o700


def test_a_long_reply_starves_nobody_and_ends_when_its_client_leaves(provider, tmp_path):
    with ScriptedHost(tmp_path) as host:
        host.after("Go on", PAUSE)
        host.after("Hello", "Hi.")
        with writing(provider()):
            assert reply(provider()).text == "Hi."
            assert host_status().jobs
        wait_for(lambda: host_status().jobs == 0, seconds=10)


def test_a_killed_host_is_named_and_the_next_message_works(provider):
    expected = reply(provider()).text
    with writing(provider()) as events, pytest.raises(ModelError, match="host ended in mid-reply"):
        psutil.Process(host_status().pid).kill()
        list(events)
    assert reply(provider()).text == expected


def test_bad_files_and_prompts_are_named_and_shards_load(provider, tmp_path):
    whole, cut = random_model(), tmp_path / "cut.gguf"
    cut.write_bytes(whole.read_bytes()[:-100_000])
    with pytest.raises(
        ModelError, match=r"Could not load .*cut.gguf: .*corrupted or incomplete.*Replace the file"
    ):
        list(provider(cut).load())

    shutil.copy(whole, cut)
    mended = provider(cut)
    expected = reply(mended).text
    cut.unlink()
    with pytest.raises(ModelError, match=r"Could not read .*cut.gguf.*/model"):
        reply(mended)
    with pytest.raises(ModelError, match=r"The model's chat template failed: No user query"):
        reply(provider(), Request("Only this.", []))
    with pytest.raises(ContextOverflow, match="window of 2,048"):
        reply(provider(context_window=2048), Request("", [UserMessage(prose(450))]))
    assert reply(provider(random_model(replace(HYBRID, shards=3)))).text == expected


@pytest.mark.parametrize(("free", "window"), [(30e9, 65_536), (0.35e9, 32_768), (0.04e9, 8_192)])
def test_the_window_follows_the_free_memory(monkeypatch, free, window):
    monkeypatch.setattr(loading, "available_memory", lambda: free)
    file = loading.ModelFile.at(random_model(replace(HYBRID, window=262_144)), None)
    with closing(loading.LoadedModel(file, lambda fraction: None)) as model:
        assert model.description.context_window == window


@pytest.mark.parametrize(
    ("window", "cause"), [(None, "it takes 2. MB, and 1 MB is free"), (8192, "8,192 tokens")]
)
def test_too_little_memory_is_named_with_its_cure(monkeypatch, window, cause):
    monkeypatch.setattr(loading, "available_memory", lambda: 10**6)
    with pytest.raises(ModelError, match=f"too little memory.*{cause}.*Close other programs"):
        loading.LoadedModel(loading.ModelFile.at(random_model(), window), lambda fraction: None)


@pytest.mark.parametrize(("layers_that_fit", "loaded"), [(99, -1), (30, 24), (3, 0)])
def test_a_gpu_takes_only_the_layers_that_leave_room_for_a_context(monkeypatch, layers_that_fit, loaded):
    tried = []

    def weights(path, report, gpu_layers):
        tried.append(gpu_layers)
        return Weights(path, report, gpu_layers)

    def gpus():
        return [Gpu(2**30 if tried[-1] % 100 <= layers_that_fit else 2**20, 2**33)]

    monkeypatch.setattr(loading, "has_gpu", lambda: True)
    monkeypatch.setattr(loading, "Weights", weights)
    monkeypatch.setattr("localcode_jupyter.engine.llama.memory.gpus", gpus)
    file = loading.ModelFile.at(random_model(), None)
    with closing(loading.LoadedModel(file, lambda fraction: None)) as model:
        assert (tried[-1], model.memory.on_gpu) == (loaded, bool(loaded))
        assert model.memory.read([500], 1)


def test_reading_ahead_starts_the_host_but_never_a_download(provider, folder, home):
    request = Request(prose(60), [], cache_file=folder / "cache")
    read_ahead(Settings(model="smollm2-135m"), folder, request)
    provider().read_ahead(request)
    wait_for(lambda: cache_contents(request.cache_file))

    usage = reply(provider(), replace(request, messages=SHORT.messages, max_tokens=1)).usage
    assert usage.input_tokens - usage.cached_tokens < 20
    assert not list(home.rglob("*.gguf*"))


def test_timing_the_model_gives_a_plot_and_spares_the_thread(provider):
    on_device, request = provider(context_window=2048), replace(SHORT, system=prose(60))
    reply(on_device, request)
    points = [event for event in on_device.measure_speed() if isinstance(event, SpeedPoint)]

    assert [point.context for point in points] == [256, 512, 1024, 2048]
    plot = ElementTree.fromstring(speed_plot(points)["data"]["image/svg+xml"])
    assert len(plot.findall(".//{*}circle")) == 8
    assert reply(on_device, request).usage.cached_tokens > 290


def test_an_idle_host_exits_and_leaves_no_context_behind(provider):
    process = start_special_host("host.main(idle_seconds=1.5)")
    reply(provider())
    assert process.wait(30) == 0
    assert not list(HostFolder.of_this_home().path.glob("*.sqlite3"))


def test_without_unix_sockets_the_host_is_on_loopback_behind_a_token(provider):
    process = start_special_host("address.HAS_UNIX_SOCKETS = False; host.main()")
    assert reply(provider()).text
    assert httpx.get(f"{running_host().base_url}/status", trust_env=False).status_code == 401
    assert stop_host() and process.wait(30) == 0


def test_each_version_has_its_own_host_and_stop_ends_them_all(monkeypatch):
    with monkeypatch.context() as before_an_upgrade:
        before_an_upgrade.setattr("localcode_jupyter.engine.address.__version__", "0.0.1")
        older = running_host()
    newer = running_host()
    assert older.pid != newer.pid

    assert stop_host()
    assert not older.answers()
    assert not newer.answers()


def test_a_host_folder_that_others_can_open_is_refused():
    folder = HostFolder.of_this_home()
    folder.create()
    folder.path.chmod(0o755)
    with pytest.raises(ModelError, match="only you can open"):
        running_host()
    folder.path.rmdir()
