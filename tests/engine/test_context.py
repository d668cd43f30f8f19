"""Restored, resumed and drafted runs match a plain run, and read nothing twice."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from localcode_jupyter.engine.cache import cache_contents, clear_cache
from localcode_jupyter.engine.drafting import Drafter
from localcode_jupyter.engine.llama import memory
from localcode_jupyter.engine.writer import Writer
from tests.support.engine import items_of, prose, user
from tests.support.models import smollm2_135m
from tests.support.random_model import SLIDING, random_model

SYSTEM, SYSTEM_TOKENS = prose(52), 260
QUESTION = [user(f"Repeat this line three times: {prose(6, 1)}")]
MODELS = ["attention", "hybrid", "sliding window", "hybrid that is only copied whole"]


@pytest.fixture(params=MODELS)
def path(request, monkeypatch):
    if request.param == MODELS[3]:
        monkeypatch.setattr(memory, "_SLICEABLE_HYBRIDS", frozenset())
    return (
        smollm2_135m()
        if request.param == MODELS[0]
        else random_model(*[SLIDING] * (request.param == MODELS[2]))
    )


@pytest.fixture
def hybrid():
    return random_model()


def next_scores(engine):
    """These tell a context that is slightly wrong from a right one, where a few greedy tokens might not."""
    engine.model.memory.read([500], 1)
    return engine.model.memory.logits(-1).copy()


def assert_same_context(engine, plain):
    assert engine.model.memory.tokens == plain.model.memory.tokens
    assert_close(next_scores(engine), next_scores(plain))


def assert_close(scores, expected):
    assert (scores - expected).std() < 0.05 * expected.std()


@pytest.fixture
def choices(monkeypatch):
    """For each reply in order: by place, the scores that a token was chosen from, and that token."""
    replies, real_choose = {}, Writer.choose

    def choose(self, logits):
        token = real_choose(self, logits)
        replies.setdefault(self, {})[len(self.tokens)] = logits.copy(), token
        return token

    monkeypatch.setattr(Writer, "choose", choose)
    return replies.values()


def assert_same_up_to_near_ties(choices, plain):
    """The same scores and the same luck can only part ways where rounding decides."""
    for place, (scores, token) in choices.items():
        assert_close(scores, plain[place][0])
        if token != plain[place][1]:
            return
    assert max(choices) == max(plain)


def test_a_new_host_restores_a_thread_and_answers_as_a_plain_run(path, start, choices):
    first = start(path)
    history = [*QUESTION, *items_of(first.reply(QUESTION, instructions=SYSTEM))]
    first.read_ahead(history, instructions=SYSTEM).finish()
    first.rest()
    known = len(first.model.memory.tokens)

    restored, plain = start(path), start(path, "other")
    replies = [each.reply([*history, user("Again.")], instructions=SYSTEM) for each in (restored, plain)]

    assert [reply.usage.cached_tokens for reply in replies] == [known, 0]
    assert_same_up_to_near_ties(*list(choices)[-2:])


def test_threads_share_their_start_and_each_is_found_again(path, start, choices):
    engine, plain = start(path), start(path, "other")
    one, two = ([user(prose(12, seed))] for seed in (2, 3))
    first = engine.reply(one, instructions=SYSTEM)
    other = engine.reply(two, instructions=SYSTEM)
    follow_up = [*one, *items_of(first), user("More.")]
    back = engine.reply(follow_up, instructions=SYSTEM)

    assert other.usage.cached_tokens > SYSTEM_TOKENS
    assert back.usage.cached_tokens > first.usage.input_tokens - 12
    plain.reply(follow_up, instructions=SYSTEM)
    assert_same_up_to_near_ties(*list(choices)[-2:])


@pytest.mark.parametrize("end", ["stopped", "killed"])
@pytest.mark.parametrize("path", MODELS[:2], indirect=True)
def test_a_resumed_reply_is_the_plain_reply(path, start, end, choices, monkeypatch):
    fields = {"max_output_tokens": 24, "temperature": 0.5}
    options = {"thinking_budget": 256}
    plain = start(path, "other")
    plain.reply(QUESTION, options=options, **fields)
    monkeypatch.setattr("localcode_jupyter.engine.reply.REPLY_SAVE_SECONDS", 0)
    first = start(path)
    running = first.begin(QUESTION, options=options, **fields)
    running.run_until(lambda: len(running.deltas) >= 6)
    if end == "stopped":
        running.steps.close()
        first.model.context.save_now(to_the_end=True)

    second = start(path)
    resumed = second.begin(QUESTION, options=options | {"resume": True}, **fields)
    next(resumed.steps)
    assert resumed.deltas[: len(running.deltas)] == running.deltas
    if end == "stopped":
        assert second.tokens_read <= 32
    resumed.finish()
    whole, before, after = choices
    assert min(after) == max(before) + 1
    assert_same_up_to_near_ties(before | after, whole)
    running.steps.close()


@pytest.mark.parametrize("temperature", [0, 0.7])
@pytest.mark.parametrize("path", MODELS[:3], indirect=True)
def test_drafts_right_and_wrong_change_nothing(path, start, temperature, choices, monkeypatch):
    fields = {"max_output_tokens": 30, "temperature": temperature}
    monkeypatch.setattr(Drafter, "draft", lambda self, limit: [])
    plain = start(path, "other")
    plain.reply(QUESTION, **fields)
    truth = list(plain.model.memory.tokens)

    def draft(self, limit):
        """Right for a few tokens, then wrong."""
        done = len(self._text)
        return [*truth[done : done + done % 6], 7000, 7001][:limit]

    monkeypatch.setattr(Drafter, "draft", draft)
    engine, passes = start(path), 0
    running = engine.begin(QUESTION, **fields)
    for passes, _ in enumerate(running.steps, 1):
        if passes % 3 == 0:  # What is saved just after a draft was taken back must be right too.
            engine.model.context.vacate()
            running.job.displaced = True

    undrafted, drafted = choices
    assert_same_up_to_near_ties(drafted, undrafted)
    assert passes < len(drafted) - 3


def test_rewriting_takes_far_fewer_passes_than_tokens(start):
    cell = "\n".join(
        f"total_{name} = orders['{name}'].fillna(0).sum()" for name in ["net", "tax", "fee", "tip"]
    )
    items = [user(f"Copy this code exactly.\n```python\n{cell}\n```")]
    running = start(smollm2_135m()).begin(items, max_output_tokens=60)
    steps = len(list(running.steps))
    assert steps < running.finish().usage.output_tokens / 2


@pytest.mark.parametrize("path", MODELS[1:], indirect=True)
def test_a_batch_that_is_dropped_halfway_leaves_the_context_sound(path, start):
    engine, plain = start(path), start(path, "other")
    tokens = list(range(1000, 1200))
    for each in (engine, plain):
        each.model.memory.read(tokens[:100])
    asked = iter(range(10_000))
    assert not engine.model.memory.read(tokens[100:], 0, lambda: next(asked) > 60)
    assert_same_context(engine, plain)


@pytest.mark.parametrize("path", MODELS[1:3], indirect=True)
def test_two_replies_that_take_turns_read_nothing_twice(path, start):
    questions = [[user(prose(15, seed))] for seed in (2, 3)]
    alone = start(path, "other")
    expected = [alone.reply(question).message for question in questions]
    engine = start(path)
    both = [engine.begin(question) for question in questions]
    for running in both * 6:
        running.job.displaced = True
        next(running.steps)
    for running, message in zip(both, expected, strict=True):
        running.job.displaced = True
        assert running.finish().message == message
    assert engine.tokens_read <= alone.tokens_read + 6


def test_a_background_job_leaves_the_thread_and_the_cache_as_they_were(hybrid, start):
    engine = start(hybrid)
    first = engine.reply(QUESTION, instructions=SYSTEM)
    engine.rest()
    before = cache_contents(engine.cache.path)[0].size
    summary = engine.reply([user(prose(40, 5))], options={"background": True, "thinking_budget": 256})
    engine.rest()
    back = engine.reply([*QUESTION, *items_of(first), user("More.")], instructions=SYSTEM)

    assert summary.thinking_tokens == 0
    assert cache_contents(engine.cache.path)[0].size < before + 1000
    assert back.usage.cached_tokens > first.usage.input_tokens - 12


def test_a_turn_writes_its_own_tokens_and_one_checkpoint(hybrid, start):
    engine, history, sizes = start(hybrid), [], []
    for turn in range(5):
        history.append(user(prose(20, turn)))
        history += items_of(engine.reply(history, instructions=SYSTEM))
        engine.rest()
        engine.read_ahead(history, instructions=SYSTEM).finish()
        engine.rest()
        sizes.append(cache_contents(engine.cache.path)[0])

    assert np.diff([each.checkpoints for each in sizes]).tolist() == [1] * 4
    assert max(np.diff([each.tokens for each in sizes])) < 170
    written = np.diff([each.size for each in sizes])
    assert written.max() < 1.2 * written.min()


def flip_stored_bytes(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE parts SET data = randomblob(length(data))")


def flip_last_slice(file):
    with closing(sqlite3.connect(file)) as database, database:
        last = "SELECT id FROM entries WHERE kind = 'slice' AND start > 0"
        database.execute(f"UPDATE parts SET data = zeroblob(length(data)) WHERE entry IN ({last})")


def make_foreign(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE entries (other)")


@pytest.mark.parametrize(
    "damage",
    [
        flip_stored_bytes,
        flip_last_slice,
        make_foreign,
        clear_cache,
        lambda file: file.write_bytes(os.urandom(100_000)),
        lambda file: os.truncate(file, file.stat().st_size // 2),
    ],
)
@pytest.mark.parametrize("path", MODELS[1:3], indirect=True)
def test_a_damaged_foreign_or_deleted_cache_costs_only_time(path, start, damage):
    plain = start(path)
    expected = plain.reply(QUESTION, instructions=SYSTEM)
    plain.rest()
    damage(plain.cache.path)

    engine = start(path)
    assert engine.reply(QUESTION, instructions=SYSTEM).message == expected.message
    engine.rest()
    assert_same_context(engine, plain)
    assert start(path).reply(QUESTION, instructions=SYSTEM).usage.cached_tokens > SYSTEM_TOKENS


def test_a_cache_that_is_locked_or_has_no_folder_costs_only_time(hybrid, start):
    engine = start(hybrid)
    expected = engine.reply(QUESTION).message
    with closing(sqlite3.connect(engine.cache.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for each in (start(hybrid), start(hybrid, "gone/cache")):
            assert each.reply(QUESTION).message == expected
            each.rest()


def test_other_weights_under_the_same_name_share_nothing(hybrid, start, tmp_path):
    copy = tmp_path / hybrid.name
    shutil.copy(hybrid, copy)
    engine = start(copy)
    engine.reply(QUESTION, instructions=SYSTEM)
    engine.rest()
    with copy.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"\0\0\0\0")
    assert start(copy).reply(QUESTION, instructions=SYSTEM).usage.cached_tokens == 0


def test_the_least_recently_used_thread_goes_first(start):
    path, threads = random_model(SLIDING), [[user(prose(120, seed))] for seed in (1, 3, 5)]
    engine = start(path, limit=1_400_000)
    for index in (0, 1, 0, 2):
        engine.reply(threads[index])
        engine.rest()

    assert cache_contents(engine.cache.path)[0].size <= 1_400_000
    kept = []
    for thread in threads:
        shutil.copy(engine.cache.path, engine.cache.path.with_name("copy"))
        usage = start(path, "copy").reply(thread).usage
        kept.append(usage.cached_tokens == usage.input_tokens - 1)
    assert kept == [True, False, True]


def test_a_thread_that_outgrows_the_limit_keeps_its_start(start):
    path, thread = random_model(SLIDING), [user(prose(120))]
    engine = start(path, limit=200_000)
    engine.reply(thread)
    engine.rest()
    assert start(path).reply(thread).usage.cached_tokens == 3 * 64


def test_a_draft_follows_a_repeat_and_picks_it_up_again_after_a_change():
    drafter = Drafter([*range(100, 200), *range(100, 103)])
    assert drafter.draft(31) == []
    drafter.extend([103])
    assert drafter.draft(31) == [104, 105, 106]
    drafter.extend(range(104, 110))
    assert drafter.draft(31) == list(range(110, 125))
    drafter.extend([7, 8, 9, 111])
    assert drafter.draft(31) == []
    drafter.extend([112])
    assert drafter.draft(31) == [113, 114, 115]
