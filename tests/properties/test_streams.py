"""A Chat Completions stream gives the same message however a server cuts it into events."""

import json

from hypothesis import given
from hypothesis import strategies as st

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.conversation import Request
from localcode_jupyter.providers.chat_completions import ChatDecoder
from tests.support.scripted import Reply
from tests.support.session import new_session
from tests.support.strategies import CUTS, made_of, splits

WORDS = made_of('"', "{", "}", "\\", "🙂", "data:", "[DONE]", most=6)


def in_halves(text):
    """As a server that counts in UTF-16 holds it, and so may cut a character in two."""
    units = text.encode("utf-16-le")
    return "".join(chr(int.from_bytes(units[at : at + 2], "little")) for at in range(0, len(units), 2))


@given(WORDS, WORDS, st.lists(WORDS, max_size=3), CUTS, st.integers(0, 2))
def test_thinking_text_and_calls_survive_any_cutting(thinking, text, codes, cuts, way):
    arguments = [json.dumps({"code": code}, ensure_ascii=False) for code in codes]

    def pieces(whole):
        return splits(in_halves(whole), cuts)[way]

    deltas = [{"reasoning_content": piece} for piece in pieces(thinking)]
    deltas += [{"content": piece} for piece in pieces(text)]
    for index, written in enumerate(arguments):
        functions = [{"name": "python"}, *({"arguments": piece} for piece in pieces(written))]
        deltas += [{"tool_calls": [{"index": index, "function": function}]} for function in functions]
    decoder = ChatDecoder(Request("", []), "test")
    for delta in deltas:
        list(decoder.feed({"choices": [{"delta": delta}]}))
    assert decoder.finish() is None
    list(decoder.feed({"choices": [{"finish_reason": "stop"}]}))
    message = decoder.finish()
    assert (message.thinking, message.text) == (thinking, text)
    assert [call.arguments for call in message.calls] == arguments


def test_half_a_character_spoils_neither_the_turn_nor_the_store(session, service, folder):
    service.say(Reply("Half \ud83d", (("python", '{"code": "\ud83d"}'),), thinking="\udc00"), "Sorry.")
    assert session.send(Ask("Go", auto=True)) == "Sorry."
    assert service.last("tool").startswith("Bad arguments for python")
    assert new_session(folder).thread.turns[0].messages[1].text == "Half \\ud83d"
