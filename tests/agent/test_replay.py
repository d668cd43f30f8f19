import shutil

import pytest

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.agent.replay import REPLAYED, TAKEN_OVER
from localcode_jupyter.errors import NobodyToAsk
from localcode_jupyter.events import Answer, Notice, Replied
from tests.support.scripted import call, python
from tests.support.session import fresh_shell, new_session


def cell(text, cell_id="", **flags):
    return Ask(text, cell_id=cell_id, **{"auto": True, **flags})


def restarted(folder, setup="", *answers):
    shell = fresh_shell()
    shell.run_cell(setup)
    return new_session(folder, *answers, shell=shell)


def notices(session):
    return [notice.text for notice in session.user.shown(Notice)]


@pytest.fixture(autouse=True)
def _in_the_project(shell, service):
    pass


@pytest.mark.parametrize("ids", [("a", "b"), ("", "")], ids=["with ids", "by text"])
def test_restart_and_run_all_needs_no_model_and_runs_each_step_once(folder, service, ids):
    first = restarted(folder, "sales = [1, 2]; runs = []; scratch = total = n = 0")
    service.say(python("runs.append(1); total = sum(n for n in sales); total"), "It is 3.", "Hello.")
    first.send(cell("Total?", ids[0]))
    first.send(cell("Say hello", ids[1]))
    second = restarted(folder, "sales = [1, 2]; runs = []")
    assert [second.send(cell("Total?", ids[0])), second.send(cell("Say hello", ids[1]))] == [
        "It is 3.",
        "Hello.",
    ]
    assert notices(second) == [REPLAYED, REPLAYED] and len(service.requests) == 3
    assert fresh_value(second, "runs") == "runs: list of 1 = [1]"
    assert [turn.request for turn in second.thread.turns] == ["Total?", "Say hello"]


def fresh_value(session, name):
    return session.namespace.summaries([name])[name]


def test_a_changed_result_hands_over_with_the_remaining_steps(folder, service):
    service.say(python("print(sum(sales))"), python("print('chart')"), "It is 3.", "It is 4.")
    restarted(folder, "sales = [1, 2]").send(cell("Total?", "a"))
    second = restarted(folder, "sales = [1, 3]")
    assert second.send(cell("Total?", "a")) == "It is 4."
    assert notices(second) == [TAKEN_OVER]
    assert service.last("tool").startswith("4\n") and "print('chart')" in service.last("tool")
    assert "It is 3." not in [event.message.text for event in second.user.shown(Replied)]


def test_a_change_in_the_part_of_long_output_that_the_model_never_saw_is_noticed(folder, service):
    service.say(python("print(open('data.txt').read())"), "Old.", "New.")
    (folder / "data.txt").write_text("a" * 50_000 + "1" + "a" * 50_000)
    restarted(folder).send(cell("Look", "a"))
    (folder / "data.txt").write_text("a" * 50_000 + "2" + "a" * 50_000)
    assert restarted(folder).send(cell("Look", "a")) == "New."


def test_silent_code_is_checked_by_the_variables_that_it_used(folder, service):
    service.say(python("rows = rows[:2]"), "Cut from 3 to 2.", "Cut from 4 to 2.")
    restarted(folder, "rows = [1, 2, 3]").send(cell("Cut", "a"))
    assert restarted(folder, "rows = [1, 2, 3, 4]").send(cell("Cut", "a")) == "Cut from 4 to 2."


def test_running_a_cell_twice_and_then_restarting_needs_no_model(folder, service):
    service.say(python("rows['b'] = 2"), "Added.")
    session = restarted(folder, "rows = {'a': 1}")
    session.send(cell("Add b", "a"))
    session.send(cell("Add b", "a"))
    assert restarted(folder, "rows = {'a': 1}").send(cell("Add b", "a")) == "Added."
    assert len(service.requests) == 2


@pytest.mark.parametrize(
    ("setup", "expected"),
    [("rate = 5", "Old"), ("rate = 6", "New"), ("", "New"), ("rate = 5; more = 1", "New")],
)
def test_a_turn_with_no_steps_is_replayed_only_if_it_would_see_the_same(folder, service, setup, expected):
    service.say("Old", "New")
    restarted(folder, "rate = 5; scratch = 1").send(cell("What is rate?", "a"))
    assert restarted(folder, setup).send(cell("What is rate?", "a")) == expected


def test_new_instructions_void_a_turn_with_no_steps(folder, service):
    service.say("Dollars.", "Euros.")
    restarted(folder).send(cell("Which currency?", "a"))
    (folder / "AGENTS.md").write_text("Report in euros.")
    assert restarted(folder).send(cell("Which currency?", "a")) == "Euros."


def test_new_text_a_changed_skill_and_again_each_ask_the_model(folder, service):
    skill = folder / ".agents/skills/report/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Reports.\n---\nOne way.")
    service.say(*(reply for n in range(4) for reply in (python("1"), str(n))))
    session = restarted(folder)
    answers = [session.send(cell("$report", "a")), session.send(cell("$report", "a", again=True))]
    skill.write_text("---\ndescription: Reports.\n---\nAnother way.")
    answers += [session.send(cell("$report", "a")), session.send(cell("$report now", "a"))]
    assert answers == ["0", "1", "2", "3"] and len(session.thread.turns) == 1


def test_a_cell_run_again_sees_only_the_turns_before_it(folder, service):
    service.say("1", "2", "3", "2 again")
    session = restarted(folder)
    for name in "abc":
        session.send(cell(f"Cell {name}", name))
    session.send(cell("Cell b, reworded", "b"))
    assert [m["content"] for m in service.requests[-1]["messages"][1:]] == ["Cell a", "1", "Cell b, reworded"]
    assert [turn.answer for turn in session.thread.turns] == ["1", "2 again", "3"]


def test_without_ids_the_same_text_in_the_same_kernel_is_a_new_turn(folder, service):
    service.say("1", "2")
    session = restarted(folder)
    assert [session.send(cell("Next")), session.send(cell("Next"))] == ["1", "2"]
    again = restarted(folder)
    assert [again.send(cell("Next")), again.send(cell("Next"))] == ["1", "2"]


def test_approved_code_replays_unasked_but_not_in_a_copy_or_under_plan(folder, service, tmp_path):
    service.say(python("x = 1"), "Set.")
    restarted(folder, "", "y").send(cell("Set x", "a", auto=False))
    assert restarted(folder).send(cell("Set x", "a", auto=False)) == "Set."

    copied = restarted(shutil.copytree(folder, tmp_path / "copy"), "", "y")
    with pytest.raises(NobodyToAsk, match="run Python"):
        copied.send(cell("Set x", "a", auto=False))

    service.say("I may not.")
    planning = restarted(folder)
    assert planning.send(cell("Set x", "a", auto=False, plan=True)) == "I may not."
    assert planning.namespace.names() == []


def test_other_tools_ask_on_replay(folder, service):
    service.say(call("write", path="out.txt", content="x"), "Written.")
    restarted(folder, "", "y").send(cell("Write", "a", auto=False))
    (folder / "out.txt").unlink()
    session = restarted(folder, "", "y")
    assert session.send(cell("Write", "a", auto=False)) == "Written."
    assert len(session.user.questions) == 1 and (folder / "out.txt").read_text() == "x"


def test_a_refused_cell_gets_a_second_chance(folder, service):
    service.say(python("x = 1"), "Not allowed.", python("x = 1"), "Set.")
    session = restarted(folder, "", Answer("n"), Answer("y"))
    assert [session.send(cell("Set x", "a", auto=False)) for _ in range(2)] == ["Not allowed.", "Set."]


def test_replay_does_not_bring_back_a_forgotten_memory(folder, service):
    service.say(call("memory", action="add", content="We use euros."), "Saved.")
    restarted(folder).send(cell("Remember", "a"))
    (folder / ".localc/MEMORY.md").write_text("")
    assert restarted(folder).send(cell("Remember", "a")) == "Saved."
    assert (folder / ".localc/MEMORY.md").read_text() == ""


def test_run_all_over_new_threads_needs_no_model(folder, service):
    service.say("1", "2", "3", "4")
    for _ in range(2):
        session = restarted(folder)
        answers = [
            session.send(cell("a", "a")),
            session.send(cell("b", "b", new=True)),
            session.send(cell("c", "c")),
        ]
        run_command(session, "/new")
        assert [*answers, session.send(cell("d", "d"))] == ["1", "2", "3", "4"]
    assert len(service.requests) == 4


def test_a_refused_cell_gets_a_second_chance_though_it_went_on_reading(folder, service):
    service.say(python("x = 1"), call("read", path="."), "Not allowed.", python("x = 1"), "Set.")
    session = restarted(folder, "", "n", "y")
    assert [session.send(cell("Set x", "a", auto=False)) for _ in range(2)] == ["Not allowed.", "Set."]


def test_what_was_allowed_after_a_refusal_is_replayed(folder, service):
    service.say(python("x = 1"), python("x = 2"), "Set.")
    session = restarted(folder, "", Answer("n", "Use 2"), "y")
    assert [session.send(cell("Set x", "a", auto=False)) for _ in range(2)] == ["Set.", "Set."]


def test_a_plan_is_carried_out_once_its_flag_is_gone(folder, service):
    service.say("I would.", python("x = 1"), "Set.")
    session = restarted(folder)
    session.send(cell("Set x", "a", auto=False, plan=True))
    assert session.send(cell("Set x", "a")) == "Set."


def test_a_silent_command_is_checked_by_its_status(folder, service):
    service.say(python("!test -f flag"), "It is there.", "It is gone.")
    (folder / "flag").touch()
    restarted(folder).send(cell("Is it there?", "a"))
    (folder / "flag").unlink()
    assert restarted(folder).send(cell("Is it there?", "a")) == "It is gone."
