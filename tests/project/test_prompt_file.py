import pytest

from localcode_jupyter.project.prompt_file import SystemPrompt, load_system_prompt, prompt_path
from tests.support.projects import WAYS_TO_SAVE, link, never_asked, no, opened, put

DEFAULT = "Be brief, café.\n\n{{SKILLS}}\n\n{{MEMORY}}\n"
VALUES = {"SKILLS": "skills", "MEMORY": "memory"}


@pytest.fixture
def project(folder):
    return opened(folder)


@pytest.fixture
def file(project):
    load(project)
    return project.state / "templated_system_prompt_m.md"


def load(project, default=DEFAULT, confirm=never_asked):
    return load_system_prompt(project, "m", default, confirm)


def test_the_first_run_writes_the_file_and_a_deleted_one_comes_back(project, file):
    written = file.read_text()
    assert written.startswith("---\n") and written.endswith(DEFAULT)
    file.unlink()
    assert load(project).render(VALUES) == "Be brief, café.\n\nskills\n\nmemory"
    assert file.read_text() == written


@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_an_unedited_file_follows_a_new_default(project, file, saved):
    put(file, saved(file.read_text()))
    assert load(project, "New.").render({}) == "New."
    assert file.read_text().endswith("New.\n")


def test_an_edited_file_is_left_alone(project, file):
    edited = file.read_text().replace("brief", "kind")
    put(file, edited)
    assert load(project, f"New. {DEFAULT}") == SystemPrompt(DEFAULT.replace("brief", "kind").strip())
    assert file.read_text() == edited


def test_missing_and_unknown_placeholders_are_reported(project, file):
    put(file, "{{ SKILLS }} {{MEMROY}}")
    prompt = load(project)
    assert "lacks {{MEMORY}}" in prompt.problems[0] and "has {{MEMROY}}" in prompt.problems[1]
    assert prompt.render(VALUES) == "skills {{MEMROY}}"


def test_a_file_that_cannot_be_read_is_kept(project, file):
    put(file, b"caf\xe9")
    prompt = load(project)
    assert prompt.template == DEFAULT.strip() and "UTF-8" in prompt.problems[0]
    assert file.read_bytes() == b"caf\xe9"


def test_nothing_is_read_or_written_through_a_link(project, tmp_path):
    path = link(prompt_path(project, "m"), put(tmp_path / "outside", "private"))
    assert load(project, confirm=no).template == DEFAULT.strip()
    path.unlink()
    link(path, put(project.folder / "__init__.py"))
    load(project)
    assert path.read_text() == ""


def test_values_go_in_once_and_empty_ones_leave_no_gap(project):
    assert (
        load(project).render({"SKILLS": "", "MEMORY": r"{{SKILLS}} \1"})
        == "Be brief, café.\n\n{{SKILLS}} \\1"
    )


@pytest.mark.parametrize("model", ["openai/gpt-5:free", "../../up", "C:\\m.gguf", "/a" * 300, 'q"\n---\n'])
def test_any_models_name_makes_one_file_in_the_state(project, model):
    assert load_system_prompt(project, model, DEFAULT, no) == load_system_prompt(project, model, DEFAULT, no)
    assert list(project.state.glob("templated_*")) == [prompt_path(project, model)]
