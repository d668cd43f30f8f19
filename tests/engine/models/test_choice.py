import pytest

from localcode_jupyter.engine.models.catalogue import CATALOGUE, find_entry
from localcode_jupyter.engine.models.choice import choose_model
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.engine.models.listing import list_models
from localcode_jupyter.engine.models.naming import resolve_model
from localcode_jupyter.engine.models.sources import HubFile, LocalFile, LocalWeights
from localcode_jupyter.errors import ModelError
from localcode_jupyter.settings import Settings
from tests.support.user import RecordingUser


def chosen(folder, user=None, **settings):
    wanted = choose_model(Settings(**settings), folder, user or RecordingUser())
    return [model.name for model in wanted.models]


def place(home, name):
    path = home / "models" / find_entry(name).source.stored_as
    path.parent.mkdir(parents=True)
    path.write_bytes(b"GGUF")
    return path


@pytest.mark.parametrize(
    ("machine", "best"),
    [
        ({"memory": 3}, "smollm2-1.7b"),
        ({"memory": 4}, "qwen3.5-2b"),
        ({"memory": 7.6}, "qwen3.5-4b"),
        ({"memory": 15.4}, "qwen3.5-9b"),
        ({"memory": 15.4, "cores": 2}, "qwen3.5-4b"),
        ({"memory": 15.4, "cores": 2, "gpu": 8}, "qwen3.5-9b"),
        ({"memory": 15.4, "available": 5}, "qwen3.5-4b"),
        ({"memory": 32}, "qwen3.5-9b"),
        ({"memory": 32, "gpu": 21}, "qwen3.8-27b"),
        ({"memory": 64, "cores": 32}, "qwen3.6-35b-a3b"),
        ({"memory": 1024, "gpu": 640}, "qwen3.8-27b"),
    ],
)
def test_the_first_run_suits_the_machine(pretend, folder, machine, best):
    pretend(**machine)
    names = chosen(folder)
    assert (names[0], names[-1]) == (best, "smollm2-1.7b")


def test_the_question_gives_the_size_and_the_alternatives(pretend, folder):
    pretend(memory=16)
    user = RecordingUser("")
    assert chosen(folder, user)[0] == "qwen3.5-9b"
    [question] = user.questions
    assert "qwen3.5-9b (5.7 GB)" in question.title
    assert question.options[1].label.startswith("qwen3.5-4b, 2.7 GB")
    assert not any("27b" in option.label for option in question.options)


def test_a_picked_alternative_is_kept(pretend, folder, home):
    pretend(memory=3.5)
    assert chosen(folder, RecordingUser("3")) == ["smollm2-135m"]
    path = place(home, "smollm2-135m")
    assert installed_model(Settings(), folder) == path


def test_the_smallest_model_is_never_taken_unasked(pretend, folder, home):
    pretend(memory=8)
    place(home, "smollm2-135m")
    assert "smollm2-135m" not in chosen(folder)
    assert installed_model(Settings(), folder) is None


def test_not_now_downloads_nothing(pretend, folder, home):
    pretend(memory=8)
    with pytest.raises(ModelError, match="No model was downloaded"):
        chosen(folder, RecordingUser("n"))
    assert not home.exists()


def test_the_best_installed_model_that_fits_is_used_with_no_question(pretend, folder, home):
    for name in ("qwen3.8-27b", "qwen3.5-4b", "smollm2-1.7b"):
        place(home, name)
    pretend(memory=8)
    user = RecordingUser()
    assert chosen(folder, user) == ["qwen3.5-4b"]
    assert not user.questions
    rows = {row.name: (row.installed, row.fits, row.current) for row in list_models(Settings(), folder)}
    assert list(rows) == [entry.name for entry in CATALOGUE]
    assert rows["qwen3.8-27b"] == (True, False, False)
    assert rows["qwen3.5-4b"] == (True, True, True)
    assert rows["qwen3.5-9b"] == (False, True, False)


@pytest.mark.parametrize(("memory", "model"), [(2, ""), (64, "glm-5.3-flash")])
def test_too_little_memory_is_found_before_the_download(pretend, folder, memory, model):
    pretend(memory=memory)
    with pytest.raises(ModelError, match=r"too little memory .* needs [\d.]+ GB.* smaller model"):
        chosen(folder, model=model)


@pytest.mark.parametrize(
    "text",
    [
        "maker/small-GGUF/Q4/small-00001-of-00002.gguf",
        "maker/small-GGUF:Q4/small-00002-of-00002.gguf",
        "maker/small-GGUF Q4/small-00001-of-00002.gguf",
        "hf://maker/small-GGUF/Q4/small-00001-of-00002.gguf",
        "https://huggingface.co/maker/small-GGUF/blob/main/Q4/small-00001-of-00002.gguf",
        "https://huggingface.co/maker/small-GGUF/resolve/main/Q4/small-00001-of-00002.gguf?download=true",
    ],
)
def test_a_hub_file_as_people_paste_it(folder, text):
    assert resolve_model(text, folder).source == HubFile("maker/small-GGUF", "Q4/small-00001-of-00002.gguf")


def test_local_models_start_at_the_project(folder):
    (folder / "my models").mkdir()
    for name in ("one.gguf", "model.safetensors"):
        (folder / "my models" / name).touch()
    assert resolve_model('"my models/one.gguf"', folder).source == LocalFile(folder / "my models/one.gguf")
    assert resolve_model("my models", folder).source == LocalWeights(folder / "my models")
    assert resolve_model("my models/model.safetensors", folder).source == LocalWeights(folder / "my models")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("qwen3.5-4", "nearest: qwen3.5-4b"),
        ("maker/small-GGUF", "OWNER/REPO/FILE.gguf"),
        ("gone.gguf", "gone.gguf is missing"),
        ("models/old/gone.gguf", "gone.gguf is missing"),
        ("maker/small/../../../out.gguf", "is missing"),
        ("models", "holds no .safetensors"),
        pytest.param("n" * 300, "Could not read .* too long", id="unreadable"),
    ],
)
def test_a_name_that_gives_no_model(folder, text, message):
    (folder / "models/old").mkdir(parents=True)
    with pytest.raises(ModelError, match=message):
        chosen(folder, model=text)
    assert installed_model(Settings(model=text), folder) is None
