import sqlite3
from contextlib import closing

import pytest

from localcode_jupyter.conversation import (
    AssistantMessage,
    Image,
    ProviderState,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from localcode_jupyter.errors import StoreError
from localcode_jupyter.project.threads import database
from localcode_jupyter.project.threads.records import Circumstances, Turn
from localcode_jupyter.project.threads.store import ThreadStore, new_thread


@pytest.fixture
def told():
    return []


@pytest.fixture
def store(folder, told):
    return ThreadStore(folder / "metadata.sqlite3", told.append)


def thread_saying(store, *requests):
    thread = new_thread("analysis.ipynb")
    for request in requests:
        store.add_turn(thread, Turn(Circumstances(1000), [UserMessage(request)]), thread.turns, [])
    return thread


def sql(store, query):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        return connection.execute(query).fetchall()


def test_a_thread_comes_back_whole(store):
    thread = thread_saying(store, "Größe? 🙂\0")
    call = ToolCall("python", '{"code": "1"')
    reply = AssistantMessage("a", "b", (call,), ProviderState("x", {"ids": [1, 2]}), Usage(1, 2, 3, 0.5))
    store.save_turn(
        thread,
        thread.turns[0],
        reply,
        ToolResult(call.id, "python", "c", True, (Image("image/png", "AA"),), "d"),
    )
    assert store.load(thread.id) == thread


def test_a_replaced_turn_stays_as_a_branch(store):
    thread = thread_saying(store, "a", "b", "c")
    first, _, last = thread.turns
    store.add_turn(thread, Turn(Circumstances(1000), [UserMessage("b again")]), [first], [last])
    assert [turn.request for turn in store.load(thread.id).turns] == ["a", "b again", "c"]
    assert sql(store, "SELECT parent_id, position FROM turns ORDER BY id") == [
        (None, 0),
        (1, None),
        (2, 2),
        (1, 1),
    ]


def test_search_takes_words_as_text_in_any_letter_case(store):
    first, second = thread_saying(store, "hello", "ÜBER 100% sales"), thread_saying(store, "sales by week")
    store.rename(second.id, "Quarterly")

    def found(search):
        return [entry.id for entry in store.entries(search)]

    assert found("sales") == [second.id, first.id]
    assert found("über SALES") == found("%") == [first.id]
    assert found("quarterly") == [second.id]
    assert found("' OR 1=1 --") == []


def test_a_deleted_thread_leaves_no_text_in_the_file(store):
    thread = thread_saying(store, "a confidential request")
    store.delete(thread.id)
    assert b"confidential" not in store.path.read_bytes()
    assert store.refreshed(thread).id != thread.id


def test_one_writer_at_a_time_and_the_other_catches_up(store):
    thread = thread_saying(store, "a")
    elsewhere = store.load(thread.id)
    with store.claim(thread.id):
        with pytest.raises(StoreError, match="mid-turn elsewhere"), store.claim(thread.id):
            pass
        store.save_turn(thread, thread.turns[0], AssistantMessage("b"))
    assert store.refreshed(elsewhere).turns[0].answer == "b"


def test_migrations_run_in_order_and_keep_threads(store, monkeypatch):
    thread = thread_saying(store, "a")
    monkeypatch.setitem(database.MIGRATIONS, "pins", ["ALTER TABLE threads ADD COLUMN pinned"])
    assert store.load(thread.id) == thread
    assert sql(store, "PRAGMA user_version") == [(len(database.MIGRATIONS),)]


def test_a_store_from_a_newer_version_is_refused_untouched(store):
    thread_saying(store, "a")
    sql(store, "PRAGMA user_version = 999")
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match="newer Local Code"):
        thread_saying(store, "b")
    assert store.path.read_bytes() == before


def test_a_damaged_store_is_kept_aside_and_named(store, told):
    store.path.write_bytes(b"not a database" * 100)
    thread = thread_saying(store, "a")
    (aside,) = store.path.parent.glob("*.damaged-*")
    assert aside.read_bytes() == b"not a database" * 100 and aside.name in told[0]
    assert store.load(thread.id) == thread


def test_a_full_disk_is_named_and_loses_no_step(store, monkeypatch):
    thread = thread_saying(store, "a")
    connect = database._connect

    def connect_to_a_full_disk(path):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    before = store.load(thread.id)
    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"disk is full.*has room"):
        patch.setattr(database, "_connect", connect_to_a_full_disk)
        store.save_turn(thread, thread.turns[0], AssistantMessage("b" * 100_000))
    assert store.load(thread.id) == before

    store.add_turn(thread, Turn(Circumstances(1000), [UserMessage("c")]), thread.turns, [])
    assert [turn.answer for turn in store.load(thread.id).turns] == ["b" * 100_000, ""]


def test_a_turn_whose_answer_was_saved_is_done(store):
    thread = thread_saying(store, "a", "b")
    store.save_turn(thread, thread.turns[0], AssistantMessage("The answer."))
    assert [turn.status for turn in store.load(thread.id).turns] == ["done", "running"]
