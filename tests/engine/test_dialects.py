"""What a real template renders for a reply, the parser must read back and the grammar must allow."""

import json
import random
from dataclasses import replace

import pytest

from localcode_jupyter.conversation import AssistantMessage, ToolCall, ToolResult, UserMessage
from localcode_jupyter.engine.chat.dialects import DIALECTS, HARMONY, QWEN, dialect_of
from localcode_jupyter.engine.chat.reader import ReplyReader
from localcode_jupyter.engine.chat.template import Chat, ChatTemplate
from localcode_jupyter.engine.llama.grammar import Grammar
from localcode_jupyter.engine.llama.weights import Weights
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import TextDelta, ThinkingDelta
from tests.support.engine import LIST, READ
from tests.support.random_model import random_model
from tests.support.templates import real_template

TEMPLATES = {
    "Qwen3.5-4B": "Qwen XML",
    "Qwen3-Coder": "Qwen XML",
    "Qwen-Qwen3-0.6B": "Hermes JSON",
    "Qwen-Qwen2.5-7B-Instruct": "Hermes JSON",
    "deepseek-ai-DeepSeek-V4-Flash-0731": "DeepSeek 4",
    "deepseek-ai-DeepSeek-V4": "DeepSeek 4",
    "GLM-4.6": "GLM",
    "GLM-4.7-Flash": "GLM",
    "Spark2.5": "Spark",
    "google-gemma-4-31B-it": "Gemma 4",
    "openai-gpt-oss-120b": "gpt-oss",
    "stand-in for DeepSeek 4.1": "DeepSeek 4.1",
    "stand-in for Qwen 3.8": "Qwen 3.8",
}
DO_NOT_THINK = {"Qwen3-Coder", "Qwen-Qwen2.5-7B-Instruct"}
TOOLS = [READ, LIST]
CODE = '  if a < b:\n\tprint("</tool_call> {x:1}, \\n é 🙂")\n\n'
CALLS = (
    ToolCall("read", json.dumps({"path": CODE, "limit": 5, "whole": True, "options": {"a": [1, "b:"]}})),
    ToolCall("read", json.dumps({"path": "007"})),
    ToolCall("list_all", "{}"),
)


def template_of(name):
    """The two that have no real template here are made from their forerunners, by the published changes."""
    if name == "stand-in for DeepSeek 4.1":
        source = real_template("deepseek-ai-DeepSeek-V4-Flash-0731").replace("tool_calls>", " calls>")
        return source.replace("+ 'invoke", "+ ' invoke").replace("+ 'parameter", "+ ' parameter")
    if name == "stand-in for Qwen 3.8":
        return "{{ reasoning_effort }}" + real_template("Qwen3.5-4B")
    return real_template(name)


@pytest.fixture(scope="module")
def vocabulary():
    weights = Weights(random_model(), lambda fraction: None, gpu_layers=0)
    yield weights.vocabulary
    weights.close()


def written(template, reply):
    """The prompt, and what the model would have written after it."""
    chat = Chat("Be brief.", [UserMessage("Go.")], TOOLS)
    prompt = template.render(template.variables(chat))
    results = [ToolResult(call.id, call.name, "RESULT") for call in reply.calls]
    whole = template.render(template.variables(replace(chat, messages=[*chat.messages, reply, *results])))
    assert whole.startswith(prompt)
    rest = whole[len(prompt) :]
    return prompt, rest[: min(rest.index(stop) for stop in template.dialect.stops if stop in rest)]


def read(dialect, prompt, pieces, tools=TOOLS):
    reader = ReplyReader(dialect, tools, prompt)
    deltas = [delta for piece in pieces for delta in reader.feed(piece)] + reader.flush()
    message = reader.message()
    assert "".join(delta.text for delta in deltas if isinstance(delta, TextDelta)) == message.text
    assert "".join(delta.text for delta in deltas if isinstance(delta, ThinkingDelta)) == message.thinking
    return message.thinking, message.text, [(call.name, call.parsed_arguments) for call in message.calls]


def splits(text):
    yield list(text)
    yield from ([text[:cut], text[cut:]] for cut in range(len(text) + 1))


def sample_reply(name, dialect):
    return AssistantMessage(
        text="I will look.\n\n1 < 2" if dialect.text_beside_calls else "",
        thinking="" if name in DO_NOT_THINK else "First <this>.\nThen that.",
        calls=CALLS if dialect.calls.parallel else CALLS[:1],
    )


@pytest.mark.parametrize("name", TEMPLATES)
def test_what_the_template_renders_is_read_back_at_any_split(name):
    template = ChatTemplate(template_of(name))
    assert template.dialect.name == TEMPLATES[name]
    reply = sample_reply(name, template.dialect)
    prompt, text = written(template, reply)
    expected = reply.thinking, reply.text, [(call.name, call.parsed_arguments) for call in reply.calls]
    for pieces in splits(text):
        assert read(template.dialect, prompt, pieces) == expected


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_grammar_allows_what_the_template_renders_and_no_early_end(name, vocabulary):
    template = ChatTemplate(template_of(name))
    calls = template.dialect.calls
    _, text = written(template, replace(sample_reply(name, template.dialect), calls=CALLS[:1]))
    grammar = Grammar(vocabulary, calls.grammar(TOOLS), frozenset())
    for token in vocabulary.tokenise(text[text.index(calls.opener) :].rstrip()):
        assert not grammar.allows(vocabulary.eos)
        assert grammar.accept(token), vocabulary.text([token])
    assert grammar.allows(vocabulary.eos)


@pytest.mark.parametrize("dialect", DIALECTS[:-1], ids=lambda dialect: dialect.name)
def test_whatever_the_grammar_allows_is_a_call_that_parses(dialect, vocabulary):
    letters = [token for token in range(17, 300) if len(vocabulary.piece(token)) == 1]
    ending = vocabulary.tokenise(
        getattr(dialect.calls, "value_tail", "") or getattr(dialect.calls, "quote", "") or '"'
    )
    for seed in range(2):
        chance, tokens = random.Random(seed), []
        grammar = Grammar(vocabulary, dialect.calls.grammar(TOOLS), frozenset())
        while not grammar.allows(vocabulary.eos):
            allowed = [token for token in letters if grammar.allows(token)]
            in_free_text = len(allowed) > 90 and chance.random() < 0.3
            for token in ending if in_free_text else [chance.choice(allowed)]:
                tokens += [token] * grammar.accept(token)
        text = vocabulary.text(tokens)
        assert len(dialect.calls.parse(text, TOOLS)) == text.count("read") + text.count("list_all") > 0, text


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_call_that_was_cut_off_is_no_call(name):
    template = ChatTemplate(template_of(name))
    prompt, text = written(template, replace(sample_reply(name, template.dialect), calls=CALLS[:1]))
    for end in range(text.index("b:")):
        assert read(template.dialect, prompt, [text[:end]])[2] == []


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_history_from_another_model_renders_whole(name):
    template = ChatTemplate(template_of(name))
    results = [ToolResult(call.id, call.name, f"RESULT{number}") for number, call in enumerate(CALLS)]
    reply = AssistantMessage("Looking.", "Hmm.", (*CALLS[:2], replace(CALLS[2], arguments="{broken")))
    messages = [UserMessage("Go."), reply, *results, AssistantMessage("Done."), UserMessage("Again.")]
    text = template.render(template.variables(Chat("Be brief.", messages, TOOLS)))
    assert all(part in text for part in ["Be brief.", "007", "RESULT0", "RESULT2", "Done.", "Again."])


@pytest.mark.parametrize(
    ("source", "levels"),
    [
        ("stand-in for Qwen 3.8", ["low", "medium", "xhigh", "xhigh"]),
        ("deepseek-ai-DeepSeek-V4-Flash-0731", [None, None, None, "max"]),
        ("stand-in for DeepSeek 4.1", ["low", "high", "high", "max"]),
        ("GLM 5.3", ["low", "high", "high", "max"]),
        ("openai-gpt-oss-120b", ["low", "medium", "high", "high"]),
        ("Qwen3.5-4B", [None] * 4),
        ("GLM-4.7-Flash", [None] * 4),
    ],
)
def test_effort_reaches_each_family_in_its_own_words(source, levels):
    is_glm = source == "GLM 5.3"
    template = ChatTemplate(
        "{{ reasoning_effort }}" + real_template("GLM-4.7-Flash") if is_glm else template_of(source)
    )
    chats = [Chat("", [UserMessage("Go.")], effort=effort) for effort in ("low", "medium", "high", "max")]
    assert [template.variables(chat).get("reasoning_effort") for chat in chats] == levels


def test_only_glm_samples_a_deterministic_answer():
    assert [dialect.name for dialect in DIALECTS if dialect.deterministic.temperature] == ["GLM"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
            ("Hm.", "Yes.", []),
        ),
        (
            "<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant<|channel|>commentary "
            'to=functions.read <|constrain|>json<|message|>{"path":"a"}',
            ("", "Wait.", [("read", {"path": "a"})]),
        ),
    ],
)
def test_harmony_as_the_model_itself_writes_it(text, expected):
    for pieces in splits(text):
        assert read(HARMONY, "<|start|>assistant", pieces) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hm.</think>Write `<tool_call>` or <think>.", ("Hm.", "Write `<tool_call>` or <think>.", [])),
        ("Hm.\n<tool_call><function=list_all></function></tool_call>", ("Hm.", "", [("list_all", {})])),
        (
            "</think><tool_call><function=read><parameter=path>\n</parameter>"
            "<parameter=limit>\nmany\n</parameter></function></tool_call>",
            ("", "", [("read", {"path": "", "limit": "many"})]),
        ),
        ("Hm.</think>So a <tool", ("Hm.", "So a <tool", [])),
    ],
)
def test_qwen_off_the_beaten_track(text, expected):
    for pieces in splits(text):
        assert read(QWEN, "<think>\n", pieces) == expected


@pytest.mark.parametrize("path", ["a.py", 'print("</parameter>")', "<a>\n  </parameter>\n</a>"])
@pytest.mark.parametrize("newline", ["\n", ""])
def test_a_qwen_value_ends_with_or_without_its_newline_and_may_hold_its_own_tag(path, newline, vocabulary):
    values = (
        f"<parameter={key}>\n{value}{newline}</parameter>\n" for key, value in [("path", path), ("limit", 5)]
    )
    text = f"<tool_call>\n<function=read>\n{''.join(values)}</function>\n</tool_call>"
    grammar = Grammar(vocabulary, QWEN.calls.grammar(TOOLS), frozenset())
    assert all(map(grammar.accept, vocabulary.tokenise(text)))
    assert grammar.allows(vocabulary.eos)
    assert read(QWEN, "", [text])[2] == [("read", {"path": path, "limit": 5})]


@pytest.mark.parametrize(
    "name", ["google-gemma-2-2b-it", "meta-llama-Llama-3.2-3B-Instruct", "microsoft-Phi-3.5-mini-instruct"]
)
def test_other_templates_are_plain_chat_even_if_they_refuse_system_text_or_repeated_roles(name):
    template = ChatTemplate(real_template(name))
    text = template.render(template.variables(Chat("Be brief.", [UserMessage("One."), UserMessage("Two.")])))
    assert not template.dialect.knows_tools
    assert all(part in text for part in ["Be brief.", "One.", "Two."])


@pytest.mark.parametrize("source", ["{{ ''.__class__.__mro__ }}", "{% if %}", "{{ raise_exception('No') }}"])
def test_a_template_is_sandboxed_and_its_faults_are_named(source):
    assert dialect_of(source).name == "plain"
    with pytest.raises(ModelError, match="chat template failed"):
        ChatTemplate(source).render({"messages": []})
