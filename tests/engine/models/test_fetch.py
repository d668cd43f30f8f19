import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from localcode_jupyter.engine.models.catalogue import find_entry
from localcode_jupyter.engine.models.choice import choose_model
from localcode_jupyter.engine.models.fetch import fetch_model, installed_model
from localcode_jupyter.engine.models.listing import list_models, remove_model
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Notice, Progress
from localcode_jupyter.settings import Settings
from tests.support.user import RecordingUser

NAME = "maker/small/small.gguf"
CONTENT = b"GGUF" + random.Random(0).randbytes(999_996)
HALF = len(CONTENT) // 2


@pytest.fixture(autouse=True)
def small(hub):
    hub.files[NAME] = CONTENT


def fetching(folder, model=NAME, user=None, **settings):
    return fetch_model(choose_model(Settings(model=model, **settings), folder, user or RecordingUser()))


def fetch(folder, model=NAME, **settings):
    return list(fetching(folder, model, **settings))[-1]


def stalled(hub, folder, home):
    """A fetch that has half of the file, and is waiting for the rest."""
    hub.mishaps = ["stall"]
    steps = fetching(folder)
    while sum(part.stat().st_size for part in home.rglob("*.part")) < HALF * 0.9:
        next(steps)
    return steps


def test_a_download_shows_progress_and_then_needs_no_network(hub, folder, home):
    *events, path = fetching(folder)
    assert path == home / "models" / NAME
    assert path.read_bytes() == CONTENT
    assert any(isinstance(event, Progress) and event.fraction for event in events)
    hub.requests.clear()
    assert list(fetching(folder)) == [path]
    assert not hub.requests


def test_shards_are_one_model(hub, folder):
    names = [f"maker/big/Q4/big-0000{number}-of-00003.gguf" for number in (1, 2, 3)]
    hub.files |= {name: CONTENT + name.encode() for name in names}
    first = fetch(folder, names[0])
    assert [path.read_bytes() for path in sorted(first.parent.glob("big*"))] == [hub.files[n] for n in names]
    assert list_models(Settings(), folder)[-1].size == "3 MB"

    first.with_name(Path(names[1]).name).unlink()
    assert installed_model(Settings(model=names[0]), folder) is None
    hub.requests.clear()
    assert fetch(folder, names[2]) == first
    assert hub.transfers() == [(names[1], 0)]


def test_a_cut_transfer_goes_on_by_itself(hub, folder):
    hub.mishaps = ["cut", "ignore range"]
    assert fetch(folder).read_bytes() == CONTENT
    assert hub.transfers() == [(NAME, 0), (NAME, HALF)]


def test_stop_ends_a_stalled_download_and_the_next_one_resumes(hub, folder, home):
    before = set(psutil.Process().children())
    steps = stalled(hub, folder, home)
    with pytest.raises(ModelError, match="is being downloaded"):
        remove_model(NAME, Settings(), folder)
    steps.close()
    assert set(psutil.Process().children()) <= before
    assert installed_model(Settings(model=NAME), folder) is None
    assert fetch(folder).read_bytes() == CONTENT
    assert hub.transfers()[1][1] >= HALF * 0.9


def test_a_file_that_changed_on_the_hub_is_not_resumed(hub, folder, home):
    stalled(hub, folder, home).close()
    hub.files[NAME] = b"GGUF" + CONTENT[::-1]
    assert fetch(folder).read_bytes() == hub.files[NAME]


def test_two_kernels_share_one_download(hub, folder, home):
    first, second = stalled(hub, folder, home), fetching(folder)
    next(event for event in second if event.label.startswith("Waiting"))
    hub.released.set()
    with ThreadPoolExecutor() as pool:
        paths = [events[-1] for events in pool.map(list, [first, second])]
    assert paths[0] == paths[1]
    assert paths[0].read_bytes() == CONTENT
    assert len(hub.transfers()) == 1


def test_a_refused_model_gives_way_to_the_next_and_is_not_asked_for_again(hub, pretend, folder):
    pretend(memory=16)
    hub.offer(find_entry("qwen3.5-4b").source, CONTENT)
    *events, path = fetching(folder, "")
    assert [event for event in events if isinstance(event, Notice)] == [
        Notice("The hub refused qwen3.5-9b (HTTP 403, forbidden). Taking qwen3.5-4b instead.")
    ]
    assert list(fetching(folder, "")) == [path]

    remove_model("qwen3.5-4b", Settings(), folder)
    user = RecordingUser()
    fetching(folder, "", user)
    assert "qwen3.5-4b" in user.questions[0].title


def test_a_model_that_was_asked_for_by_name_has_no_stand_in(hub, folder):
    hub.status = 401
    with pytest.raises(ModelError, match=r"refused qwen3.5-2b \(HTTP 401, needs a login\).*hf auth login"):
        fetch(folder, "qwen3.5-2b")


def test_a_hub_in_trouble_is_no_refusal(hub, pretend, folder):
    pretend(memory=16)
    hub.status = 503
    with pytest.raises(ModelError, match=r"HTTP 503.*try again"):
        fetch(folder, "")
    assert choose_model(Settings(), folder, RecordingUser()).models[0].name == "qwen3.5-9b"


def test_no_network(hub, folder):
    hub.close()
    with pytest.raises(ModelError, match=r"Could not download the model from 127.0.0.1.*Check the network"):
        fetch(folder)


def test_a_garbled_download_is_not_kept(hub, folder, home):
    hub.mishaps = ["garble"]
    with pytest.raises(ModelError, match="arrived corrupt"):
        fetch(folder)
    assert not [*home.rglob("*.part"), *home.rglob("small.gguf")]


def test_a_full_disk_is_found_before_the_download(hub, folder):
    hub.claimed_size = 10**18
    with pytest.raises(ModelError, match=r"disk is too full.*GB is free.*model_folder"):
        fetch(folder)
    assert not hub.transfers()


def test_a_model_folder_that_cannot_be_written(folder):
    (folder / "taken").touch()
    with pytest.raises(ModelError, match=r"Could not use .*taken.*model_folder"):
        fetch(folder, model_folder="taken")


def test_earlier_downloads_stay_usable_and_can_be_removed(hub, folder):
    path = fetch(folder, model_folder="weights")
    assert path == folder / "weights" / NAME
    assert fetch(folder, model_folder="elsewhere") == fetch(folder) == path
    assert len(hub.transfers()) == 1
    assert remove_model(NAME, Settings(), folder) == [path]
    assert not path.exists()
    with pytest.raises(ModelError, match="not on this machine"):
        remove_model(NAME, Settings(), folder)


def test_a_corrupt_download_names_its_cure(folder):
    fetch(folder).write_bytes(b"<html>")
    with pytest.raises(ModelError, match=f"is corrupt.*localcode models remove {NAME}"):
        fetch(folder)


def test_a_local_file_is_used_where_it_is_and_never_deleted(folder, home):
    (folder / "mine.gguf").write_bytes(CONTENT)
    assert fetch(folder, "mine.gguf") == folder / "mine.gguf"
    with pytest.raises(ModelError, match="file of your own"):
        remove_model("mine.gguf", Settings(), folder)
    assert not home.exists()


def test_a_missing_local_shard_is_named(folder):
    (folder / "mine-00001-of-00002.gguf").write_bytes(CONTENT)
    with pytest.raises(ModelError, match=r"mine-00002-of-00002.gguf: No such file"):
        fetch(folder, "mine-00001-of-00002.gguf")


def test_a_module_in_the_project_never_runs_in_the_child(folder, monkeypatch):
    (folder / "httpx.py").write_text("raise SystemExit('the project ran')")
    monkeypatch.chdir(folder)
    assert fetch(folder).read_bytes() == CONTENT


def test_a_killed_child_is_reported(hub, folder, home):
    before = set(psutil.Process().children())
    steps = stalled(hub, folder, home)
    [child] = set(psutil.Process().children()) - before
    child.kill()
    with pytest.raises(ModelError, match=r"ended early.*lack of memory"):
        list(steps)
