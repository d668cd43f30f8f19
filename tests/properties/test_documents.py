"""Front matter and memory files, as anyone may write them."""

import unicodedata

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from localcode_jupyter.errors import StoreError
from localcode_jupyter.project.documents import split_entries, tidy
from localcode_jupyter.project.front_matter import read_body, read_fields
from localcode_jupyter.project.memory import USER, load_memory, read_entries, update_entries
from tests.support.projects import never_asked, opened, put
from tests.support.strategies import made_of

KEYS = ("name", "description")
YAML = made_of(
    "\nname:", "\ndescription: ", '"', "'", "\\", ": ", "&a ", "*a", "!!set", "[", "|", " #", "\n---\n"
)
ENTRIES = made_of("§", "\n§\n", " § ", "\t", "\xa0", "e\u0301", "- ", "word " * 60)


@given(YAML, YAML)
def test_any_front_matter_gives_one_line_values_and_keeps_the_body(head, body):
    text = f"---\n{head}\n---\nBody {body}"
    fields = read_fields(text, KEYS)
    assert fields.keys() <= set(KEYS) and all(value == " ".join(value.split()) for value in fields.values())
    assert read_body(text).endswith(tidy(f"Body {body}"))


@given(YAML, st.sampled_from("\"'"), st.integers(20, 200))
def test_a_quoted_value_means_what_it_does_in_yaml(value, style, width):
    written = yaml.safe_dump({"description": value, "other": ["a"]}, default_style=style, width=width)
    assert read_fields(f"---\n{written}---\n", KEYS) == {"description": " ".join(value.split())}


@given(ENTRIES, st.integers(0, 600))
def test_an_accent_is_composed_wherever_it_stands(text, place):
    decomposed = "x" * place + "e\u0301\u0323" + text
    assert tidy(decomposed).startswith("x" * place + unicodedata.normalize("NFC", "e\u0301\u0323"))


@given(ENTRIES)
def test_entries_are_read_back_as_they_were_split(text):
    entries = split_entries(text)
    assert split_entries("\n§\n".join(entries)) == entries


@settings(max_examples=40)
@given(ENTRIES.map(str.encode) | st.binary(max_size=20))
def test_a_write_to_any_memory_file_keeps_its_entries_or_leaves_it_untouched(folder, content):
    project = opened(folder)
    path = put(project.state / USER.file, content)
    memory = load_memory(project, never_asked)
    try:
        before = read_entries(project, USER)
        update_entries(project, USER, lambda entries: [*entries, "New."])
    except StoreError as error:
        assert path.read_bytes() == content and USER.file in str(error)
    else:
        assert read_entries(project, USER) == [*before, "New."] and not memory.problems
