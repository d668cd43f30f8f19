import pytest

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import check_skill, create_skill
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.skills import load_skills, skill_message


def loaded(folder, name):
    return load_skills(locate_project(folder), confirm=lambda question: False).by_name[name]


def test_a_new_skill_loads_with_its_words_intact(folder, capsys):
    description = "Use when: asked for #1 'sellers', " + "and so on " * 20 + "too"
    create_skill("Top Sellers", description, "\n    print(1)\n")
    skill = loaded(folder, "top-sellers")
    assert skill.description == description
    assert "```python\nprint(1)\n```" in skill_message(skill, folder)
    assert "$top-sellers" in capsys.readouterr().out


@pytest.mark.parametrize(("line", "script"), [("print(1)", "run.py"), ("%time print(1)", "run.ipy")])
def test_long_code_becomes_a_script(folder, line, script):
    create_skill("long", "Long.", f"{line}\n" * 12)
    assert f"%run -i .agents/skills/long/scripts/{script}" in skill_message(loaded(folder, "long"), folder)


def test_a_skill_is_replaced_only_when_asked(folder):
    create_skill("one", "Old.", "1")
    create_skill("one", "Old.", "1")
    with pytest.raises(ToolError, match="replace=True"):
        create_skill("one", "New.", "2")
    create_skill("one", "New.", "2", replace=True)
    assert loaded(folder, "one").description == "New."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("../..", "Fine.", "1"), "A name starts with a letter"),
        (("one", " ", "1"), "A description has"),
        (("one", "Fine.", "print("), "fault in line 1"),
        (("one", "Fine.", "CODE"), "Give the code"),
        (("one", "Fine.", "password = 'hunter2hunter2'"), "environment variable"),
    ],
)
def test_a_bad_skill_is_not_written(folder, arguments, message):
    with pytest.raises(ToolError, match=message):
        create_skill(*arguments)
    assert not (folder / ".agents").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("No front matter", "needs a `description:`"),
        ("---\ndescription: x\n---\nscripts/gone.py", "gone.py, which"),
    ],
)
def test_checking_a_skill_that_was_edited_by_hand(folder, text, message):
    (folder / ".agents/skills/mine").mkdir(parents=True)
    (folder / ".agents/skills/mine/SKILL.md").write_text(text)
    with pytest.raises(ToolError, match=message):
        check_skill("mine")
