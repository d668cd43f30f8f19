"""A message reaches the agent untouched, flags are only what was meant as flags, and code stays code."""

import ast

from hypothesis import assume, given
from hypothesis import strategies as st

from localcode_jupyter.agent.ask import Ask, parse_ask
from localcode_jupyter.errors import SettingError
from localcode_jupyter.kernel.cell_syntax import message_cell_to_call
from localcode_jupyter.syntax import agent_text
from tests.support.strategies import made_of

TEXT = made_of(
    "%%agent", "%agent ", "--auto", "--to", "$x", "$5", "{x}", "?", ">>> ", '"""', "\\", "#", "\r\n", "!"
)
PREAMBLE = st.lists(st.sampled_from(["\n", " \r\n", "# %agent $x\n", "\t# note\r\n"]), max_size=60).map(
    "".join
)
FLAGS = st.lists(st.sampled_from(["--auto", "--new", "--again", "--to answer"]), unique=True)


@given(PREAMBLE, FLAGS, TEXT)
def test_the_body_of_a_cell_arrives_as_it_was_typed(preamble, flags, body):
    body = f"Say {body}."
    (line,) = message_cell_to_call(f"{preamble}%%agent {' '.join(flags)}\n{body}".splitlines(keepends=True))
    text = ast.literal_eval(ast.parse(line).body[0].value.args[1])
    given_flags = {flag[2:]: True for flag in flags if " " not in flag}
    assert parse_ask(text) == Ask(body, to="answer" * ("--to answer" in flags), **given_flags)


@given(FLAGS, st.integers(0, 4), TEXT)
def test_flags_mean_the_same_before_and_after_a_skills_name(flags, place, rest):
    before, after = " ".join(flags[:place]), "".join(f" {flag}" for flag in flags[place:])
    ask = parse_ask(f"{before} $weekly-report{after} for {rest}.")
    assert (ask.skill, ask.text, ask.auto) == (
        "weekly-report",
        f"$weekly-report for {rest}.",
        "--auto" in flags,
    )


@given(TEXT)
def test_any_text_is_a_message_or_a_named_fault_and_only_the_first_line_can_allow_all(text):
    try:
        ask = parse_ask(text)
    except SettingError as error:
        assert str(error).startswith("--")
    else:
        assert not ask.auto or "--auto" in text.partition("\n")[0]
        assert set(text.split()) - set(ask.text.split()) <= set(text.partition("\n")[0].split())


@given(PREAMBLE, st.sampled_from(["x = 1", "'''", "%time f()", "%%agents", "$HOME", "!echo $x"]), TEXT)
def test_a_cell_that_starts_with_code_is_left_alone(preamble, code, rest):
    lines = f"{preamble}{code}\n{rest}".splitlines(keepends=True)
    assert message_cell_to_call(lines) is lines


@given(TEXT, TEXT)
def test_a_line_magic_is_the_whole_cell_only_if_nothing_follows_it(line, rest):
    assume("\n" not in line)
    assert (agent_text(f"%agent {line}\n{rest}") is None) == bool(rest.strip())
