"""Whatever a model writes is read the same at any split, and what it means comes back whole."""

import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from localcode_jupyter.agent.toolbox import TOOLS, read_call, spec_of
from localcode_jupyter.conversation import ToolCall
from localcode_jupyter.engine.chat.dialects import DIALECTS
from localcode_jupyter.engine.chat.reader import ReplyReader
from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import TextDelta, ThinkingDelta
from localcode_jupyter.providers.fences import FenceReader, write_block
from localcode_jupyter.providers.inline import InlineThinking, split_calls
from tests.support.strategies import CUTS, made_of, splits

SPECS = [spec_of(tool) for tool in TOOLS]
AWKWARD = made_of('"', "'", "\\", "{", "}", "<", ">", "```", ":", ",", "é🙂", "\t")
each_dialect = pytest.mark.parametrize(
    "dialect",
    {dialect.calls: dialect for dialect in DIALECTS[::-1]}.values(),
    ids=lambda dialect: dialect.name,
)


def meant(calls):
    return [(call.name, call.parsed_arguments) for call in calls]


def joined(deltas, kind):
    return "".join(delta.text for delta in deltas if isinstance(delta, kind))


def read_natively(dialect, pieces, prompt=""):
    reader = ReplyReader(dialect, SPECS, prompt)
    deltas = [delta for piece in pieces for delta in reader.feed(piece)] + reader.flush()
    message = reader.message()
    assert (joined(deltas, ThinkingDelta), joined(deltas, TextDelta)) == (message.thinking, message.text)
    return message.thinking, message.text, meant(message.calls)


def written_natively(calls, name, arguments):
    if hasattr(calls, "key_head"):
        frame = "\n" * calls.framed
        neck, tail = calls.key_necks[0] + frame, frame + calls.value_tail
        body = "".join(f"{calls.key_head}{key}{neck}{text}{tail}" for key, text in arguments.items())
    elif calls.quote:
        body = (
            "{" + ",".join(f"{key}:{calls.quote}{text}{calls.quote}" for key, text in arguments.items()) + "}"
        )
    else:
        body = json.dumps(arguments)
    return f"{calls.opening}{calls.head}{name}{calls.necks[0]}{body}{calls.tail}{calls.closing}"


@each_dialect
@settings(max_examples=40)
@given(data=st.data(), cuts=CUTS, is_thinking=st.booleans())
def test_any_reply_is_read_the_same_at_any_split(dialect, data, cuts, is_thinking):
    whole = written_natively(dialect.calls, "read", {"path": "a"})
    markers = [marker for markers in dialect.switches.values() for marker in markers]
    marks = [whole, whole[:20], whole[20:], dialect.thinking_start, dialect.calls.opener, *markers, "`", "<"]
    text, prompt = data.draw(made_of(*marks, most=8)), dialect.thinking_start * is_thinking
    first, *others = (read_natively(dialect, pieces, prompt) for pieces in splits(text, cuts))
    assert others == [first, first]


@each_dialect
@settings(max_examples=20)
@given(path=AWKWARD, content=AWKWARD, cuts=CUTS)
def test_a_call_comes_back_whole_or_not_at_all(dialect, path, content, cuts):
    arguments = {"path": path, "content": content}
    text = written_natively(dialect.calls, "write", arguments)
    for pieces in splits(text, cuts):
        assert read_natively(dialect, pieces)[2] == [("write", arguments)]
        assert read_natively(dialect, pieces[:-1])[2] in ([], [("write", arguments)])


def read_fenced(pieces, *, whole=True):
    reader, shown = FenceReader(SPECS), ""
    for piece in pieces:
        shown += "" if reader.finished else reader.feed(piece)
    prose, calls = reader.flush(whole=whole)
    assert "".join(pieces).startswith(shown) and prose.startswith(shown.rstrip())
    return prose, meant(calls)


@given(made_of("```", "```python\n", "`", "py", "\n```\n", "\r\n", "x = 1", "tools.read('a')", "\0"), CUTS)
def test_any_fenced_reply_is_read_the_same_at_any_split(text, cuts):
    first, *others = map(read_fenced, splits(text, cuts))
    assert [calls for _, calls in others] == [first[1]] * 2
    assert not first[1] or others == [first, first]


@given(AWKWARD, AWKWARD, CUTS)
def test_a_fenced_call_comes_back_whole_and_a_cut_one_never_runs(path, content, cuts):
    for call in (
        ToolCall("write", json.dumps({"path": path, "content": content})),
        ToolCall("python", json.dumps({"code": f"text = {content!r}\n\nif text:\n    print(text)"})),
    ):
        text = f"Let me see.\n{write_block(call)}"
        for pieces in splits(text, cuts):
            assert read_fenced(pieces) == ("Let me see.", meant([call]))
            assert read_fenced(pieces[:-1], whole=False)[1] in ([], meant([call]))


@given(made_of("<think>", "</think>", "<", "</", "think>", "<thi"), CUTS)
def test_inline_thinking_is_read_the_same_at_any_split_and_loses_no_word(text, cuts):
    thinking, answer = "", text
    if text.lstrip().startswith("<think>"):
        thinking, _, answer = text.lstrip().removeprefix("<think>").partition("</think>")
        answer = answer.lstrip()
    for pieces in splits(text, cuts):
        reader = InlineThinking()
        deltas = [delta for piece in pieces for delta in reader.feed(piece)] + list(reader.flush())
        assert (joined(deltas, ThinkingDelta), joined(deltas, TextDelta)) == (thinking, answer)


@given(AWKWARD, st.lists(AWKWARD, min_size=1, max_size=3))
def test_calls_left_in_the_text_are_found_after_any_prose(prose, codes):
    calls = [("python", {"code": code}) for code in codes]
    tagged = (
        f"<tool_call>\n{json.dumps({'name': name, 'arguments': given})}\n</tool_call>"
        for name, given in calls
    )
    found_prose, found = split_calls(prose + "\n".join(tagged), SPECS)
    assert (found_prose, meant(found)) == (prose.rstrip(), calls)


@given(made_of("<tool_call>", "</tool_call>", '{"name": "read"}', '{"name": [', "{", "}", "]}"))
def test_text_that_holds_no_call_is_left_as_it_is(text):
    prose, calls = split_calls(text, SPECS)
    assume(not calls)
    assert prose == text


FIELDS = sorted({field for tool in TOOLS for field in tool.model_fields})
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=3).map(json.dumps) | AWKWARD)
def test_any_arguments_make_a_tool_or_a_named_fault(arguments):
    for tool in TOOLS:
        try:
            assert isinstance(read_call(ToolCall(tool.name, arguments), {tool.name: tool}), tool)
        except ToolError as error:
            assert str(error).startswith(f"Bad arguments for {tool.name}(")
