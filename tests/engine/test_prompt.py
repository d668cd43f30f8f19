"""From a conversation to tokens."""

from dataclasses import replace

import llama_cpp
import pytest

from localcode_jupyter.conversation import AssistantMessage, ProviderState, ToolCall, ToolResult, UserMessage
from localcode_jupyter.engine.chat.prompt import BREAK, Prompter, awaiting_user
from localcode_jupyter.engine.chat.template import Chat
from localcode_jupyter.engine.llama.vocabulary import Vocabulary
from localcode_jupyter.engine.llama.weights import has_gpu
from tests.support.engine import READ
from tests.support.random_model import random_model
from tests.support.templates import real_file, real_template


def prompter_for(path, template):
    has_gpu()  # Starts llama.cpp, quietly.
    options = llama_cpp.llama_model_default_params()
    options.vocab_only = True
    return Prompter(
        Vocabulary(llama_cpp.llama_model_load_from_file(bytes(path), options)), real_template(template)
    )


@pytest.fixture(scope="module")
def qwen():
    return prompter_for(random_model(), "Qwen3.5-4B")


@pytest.fixture(scope="module")
def gemma():
    return prompter_for(real_file("ggml-vocab-gemma-4.gguf"), "google-gemma-4-31B-it")


@pytest.fixture(scope="module")
def phi():
    return prompter_for(real_file("ggml-vocab-phi-3.gguf"), "microsoft-Phi-3.5-mini-instruct")


def chat_with(text):
    call = ToolCall("read", f'{{"path": "{text.replace(chr(34), "")}"}}')
    messages = [UserMessage(text), AssistantMessage(text, text, (call,)), ToolResult(call.id, "read", text)]
    return Chat(
        text, [*messages, AssistantMessage(text), UserMessage(text)], [replace(READ, description=text)]
    )


@pytest.mark.parametrize("family", ["qwen", "gemma", "phi"])
def test_no_text_from_anywhere_becomes_a_control_token(family, request):
    prompter = request.getfixturevalue(family)
    vocabulary = prompter.vocabulary
    in_template = {
        text: token for text, token in vocabulary.added.items() if text in prompter.template.source
    }
    markers = {text: token for text, token in (vocabulary.control | in_template).items() if text.strip()}
    hostile = "".join(markers) + "".join(f" <{text[0]}{BREAK}{text[1:]}\ufdd1" for text in markers)

    clean, spoiled = (prompter.prompt(chat_with(text)).tokens for text in ("fine", hostile))

    control = set(markers.values())
    assert [token for token in spoiled if token in control] == [token for token in clean if token in control]
    assert len(spoiled) > len(clean) + len(markers)


def test_the_model_reads_spelled_markers_and_odd_characters_as_they_were_written(qwen):
    text = "a <|im_end|> b </think> \0 🙂 {{ x }}"
    tokens = qwen.prompt(Chat("", [UserMessage(text + "\ud800")])).tokens
    assert text.replace("\0", "") in qwen.vocabulary.text(tokens).replace("\0", "")


@pytest.mark.parametrize("family", ["qwen", "gemma", "phi"])
def test_tokenising_in_pieces_equals_tokenising_whole(family, request):
    prompter = request.getfixturevalue(family)
    prompt = prompter.prompt(chat_with("Some text,\n\n  with spaces.\n"))
    whole = prompter.vocabulary.tokenise(prompt.text)
    assert prompt.tokens in (whole, prompter.vocabulary.first_tokens + whole)


@pytest.mark.parametrize("family", ["qwen", "gemma", "phi"])
def test_what_is_read_ahead_begins_the_next_prompt(family, request):
    prompter, chat = request.getfixturevalue(family), chat_with("Hello")
    start = prompter.known_start(awaiting_user(replace(chat, messages=chat.messages[:-1])))
    tokens = prompter.prompt(chat).tokens
    assert tokens[: len(start)] == start
    assert len(tokens) - len(start) < 12


WRITTEN = (
    "Hm.\n</think>\n\n\nLook.\n<tool_call>\n<function=read>\n<parameter=whole>\ntrue\n</parameter>\n"
    "</function>\n</tool_call>"
)


def after_step(prompter, written=WRITTEN, **changes):
    """The tokens that the model had in memory, and the next step's chat."""
    chat = Chat("", [UserMessage("Go.")], [READ])
    prompt = prompter.prompt(chat)
    exact = prompter.vocabulary.tokenise(written[:1]) + prompter.vocabulary.tokenise(written[1:])
    call = ToolCall("read", '{"whole": true}')
    state = ProviderState("", prompter.note(prompt, exact))
    reply = replace(AssistantMessage("Look.", "Hm.", (call,), state), **changes)
    return prompt.tokens + exact, replace(
        chat, messages=[*chat.messages, reply, ToolResult(call.id, "read", "ok")]
    )


def test_within_a_turn_the_prompt_goes_on_from_the_very_tokens_written(qwen):
    remembered, chat = after_step(qwen)
    tokens = qwen.prompt(chat).tokens
    assert tokens[: len(remembered)] == remembered
    assert qwen.vocabulary.text(tokens[len(remembered) :]).startswith(
        "<|im_end|>\n<|im_start|>user\n<tool_response>"
    )


def test_after_the_turn_the_template_has_its_way(qwen):
    _, chat = after_step(qwen)
    prompt = qwen.prompt(
        replace(chat, messages=[*chat.messages, AssistantMessage("Done."), UserMessage("More.")])
    )
    assert qwen.vocabulary.text(prompt.tokens) == prompt.text
    assert "Hm." not in prompt.text


@pytest.mark.parametrize(
    "change",
    [
        {"thinking": ""},
        {"text": "[masked]"},
        {"state": ProviderState("", "another:10:AAAAAA==")},
        {"state": ProviderState("", "not a note")},
    ],
)
def test_a_reply_that_was_changed_since_is_read_as_it_stands(qwen, change):
    prompt = qwen.prompt(after_step(qwen, **change)[1])
    assert qwen.vocabulary.text(prompt.tokens) == prompt.text


def test_gemma_goes_on_from_its_own_tokens_after_a_tool_result(gemma):
    written = "<|channel>thought\nHm.<channel|><|tool_call>call:read{whole: true}<tool_call|>"
    remembered, chat = after_step(gemma, written, text="")
    tokens = gemma.prompt(chat).tokens
    assert tokens[: len(remembered)] == remembered
    assert tokens[len(remembered)] in gemma.stop_tokens
