"""Thinking Budget, Reasoning Effort and Work Attitude. The random hybrid never stops thinking by itself."""

import numpy as np
import pytest

from localcode_jupyter.engine import reply
from localcode_jupyter.engine.sampling import Sampling, choose
from localcode_jupyter.errors import ContextOverflow
from tests.support.engine import READ, prose, user
from tests.support.random_model import random_model

QUESTION = [user("Why?")]
CLOSING = 2  # "\n" and "</think>" still count as thinking.


@pytest.fixture
def engine(start):
    return start(random_model())


def thought(engine, items=QUESTION, limit=3000, **options):
    running = engine.begin(items, options=options, max_output_tokens=limit)
    running.run_until(lambda: running.deltas and type(running.deltas[-1]).__name__ == "TextDelta")
    running.steps.close()
    return running.job._writer.thinking_tokens


def test_each_effort_is_a_cap_for_a_model_with_no_control_of_its_own(engine, monkeypatch):
    assert reply.THINKING_CAPS == {"low": 256, "medium": 1024, "high": 2048}
    monkeypatch.setattr(reply, "THINKING_CAPS", {"low": 10, "medium": 20, "high": 30})
    counts = [
        thought(engine, effort=effort, thinking_budget=40) for effort in ("low", "medium", "high", "max")
    ]
    assert [count - CLOSING for count in counts] == [10, 20, 30, 40]
    assert thought(engine, effort="high", thinking_budget=15) == 15 + CLOSING


def test_thinking_leaves_room_to_answer(engine):
    assert thought(engine, limit=40, thinking_budget=4096) == 20 + CLOSING
    nearly_full = engine.reply([user(prose(790))], options={"thinking_budget": 4096}, max_output_tokens=None)
    assert nearly_full.usage.input_tokens + nearly_full.usage.output_tokens == 4096
    assert nearly_full.message.truncated
    assert nearly_full.thinking_tokens <= nearly_full.usage.output_tokens / 2 + 1 + CLOSING


def test_a_required_call_follows_thinking_that_was_cut_short(engine):
    fields = {"tools": [READ], "tool_choice": "required", "max_output_tokens": 20}
    finished = engine.reply(QUESTION, options={"thinking_budget": 256}, **fields)
    assert finished.message.text == ""
    assert (
        "</think>\n\n<tool_call>" in engine.model.prompter.vocabulary.text(engine.model.memory.tokens)[-200:]
    )


def test_a_prompt_that_does_not_fit_is_refused(engine):
    with pytest.raises(ContextOverflow, match="window of 4,096"):
        engine.reply([user(prose(820))])


def test_a_budget_of_zero_turns_thinking_off(engine):
    finished = engine.reply(QUESTION, options={"thinking_budget": 0})
    assert (finished.thinking_tokens, finished.message.thinking) == (0, "")
    assert "<think>\n\n</think>\n\n" in engine.model.prompter.vocabulary.text(engine.model.memory.tokens)


def test_thinking_is_always_sampled_and_the_answer_only_when_creative(engine):
    def variety(part, **options):
        messages = (engine.reply(QUESTION, options=options, seed=seed).message for seed in range(3))
        return len({getattr(message, part) for message in messages})

    assert variety("thinking", thinking_budget=256, attitude="deterministic") == 3
    assert variety("text", attitude="deterministic") == 1
    assert variety("text", attitude="creative") == 3


@pytest.mark.parametrize(
    ("sampling", "shares"),
    [
        (Sampling(1), [0.1, 0.5, 0.15, 0.25]),
        (Sampling(0.5), np.array([0.01, 0.25, 0.0225, 0.0625]) / 0.345),
        (Sampling(1, top_k=2), [0, 2 / 3, 0, 1 / 3]),
        (Sampling(1, top_p=0.8), np.array([0, 0.5, 0.15, 0.25]) / 0.9),
        (Sampling(0), [0, 1, 0, 0]),
    ],
)
def test_sampling_gives_each_token_its_share(sampling, shares):
    logits = np.log(np.array([0.1, 0.5, 0.15, 0.25], np.float32))
    chance = np.random.default_rng(0)
    chosen = [choose(logits, sampling, chance) for _ in range(5000)]
    assert np.bincount(chosen, minlength=4) / 5000 == pytest.approx(shares, abs=0.02)
