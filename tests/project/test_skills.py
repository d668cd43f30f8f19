import subprocess
import sys

import pytest

from localcode_jupyter.errors import StoreError
from localcode_jupyter.project import skills as module
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.skills import Skill, Skills, load_skills, skill_message, skill_text
from tests.support.projects import WAYS_TO_SAVE, link, never_asked, no, put, put_skill


@pytest.fixture(autouse=True)
def built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "built_in_folder", lambda: tmp_path / "package/.agents/skills")
    return tmp_path / "package"


def load(folder, confirm=never_asked):
    return load_skills(locate_project(folder), confirm)


def made_of(descriptions):
    return Skills({name: Skill(name, text, None, None) for name, text in descriptions.items()})


def test_the_nearest_wins_and_the_others_are_shown_as_shadowed(folder, home, built_in):
    put_skill(folder.parent, "above-the-workspace")
    places = [folder / "a/b", folder / "a", folder, home.parent, built_in]
    copies = [put_skill(place, "report") for place in places]
    skills = load(places[0])
    assert list(skills.by_name) == ["report"]
    assert [skill.folder for skill in (skills.by_name["report"], *skills.shadowed)] == copies


def test_a_notebook_in_the_users_folder_finds_their_skills_once(home):
    put_skill(home.parent, "mine")
    skills = load(home.parent)
    assert list(skills.by_name) == ["mine"] and not skills.shadowed


@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_a_skill_loads_the_same_however_it_was_saved(folder, saved):
    text = "---\nname: café\ndescription: >-\n  Use when: café\n  is asked\nlicense: MIT\n---\n\n# Steps\n"
    put(folder / ".agents/skills/x/SKILL.md", saved(text))
    (skill,) = load(folder).by_name.values()
    assert (skill.name, skill.description, skill_text(skill)) == (
        "café",
        "Use when: café is asked",
        "# Steps",
    )


@pytest.mark.parametrize(
    ("line", "name"), [("", "dir"), ("name:", "dir"), ("name: My Report", "My-Report"), ("name: a # b", "a")]
)
def test_a_name_can_always_be_typed(folder, line, name):
    put(folder / ".agents/skills/dir/skill.md", f"---\n{line}\ndescription: x\n---\n")
    assert [skill.name for skill in load(folder).named_in(f"${name}")] == [name]


@pytest.mark.parametrize(
    ("file", "content", "why"),
    [
        ("bad/SKILL.md", "# No front matter", "description"),
        ("bad/SKILL.md", "", "description"),
        ("bad/SKILL.md", "---\nname: bad\n---\n", "description"),
        ("bad/SKILL.md", f"---\nname: {'n' * 65}\ndescription: x\n---\n", "64"),
        ("bad/SKILL.md", b"---\ndescription: caf\xe9\n---\n", "UTF-8"),
        ("bad/SKILL.md.txt", "---\ndescription: x\n---\n", "no SKILL.md"),
        ("SKILL.md", "---\ndescription: x\n---\n", "folder of its own"),
    ],
)
def test_a_bad_skill_is_explained_and_hides_no_other(folder, file, content, why):
    put(folder / ".agents/skills" / file, content)
    put_skill(folder, "good")
    skills = load(folder)
    (problem,) = skills.problems
    assert list(skills.by_name) == ["good"] and file.partition("/")[0] in problem and why in problem


def test_a_description_counts_up_to_its_limit(folder):
    put_skill(folder, "n" * 64, "a" * 1024)
    assert not load(folder).problems
    put_skill(folder, "long", "a" * 1025)
    skills = load(folder)
    assert skills.by_name["long"].description == "a" * 1024 and "1,024" in skills.problems[0]


def test_linked_grouped_and_nested_skills_are_each_found_once(folder):
    real = put_skill(folder, "real")
    put(real / "examples/inner/SKILL.md", "---\ndescription: An example.\n---\n")
    link(real.parent / "alias", real)
    link(real.parent / "loop", real.parent)
    put_skill(folder, "group/member")
    skills = load(folder)
    assert (sorted(skills.by_name), skills.shadowed, skills.problems) == (["member", "real"], (), ())


@pytest.mark.parametrize(
    "linked", [".agents", ".agents/skills", ".agents/skills/a", ".agents/skills/a/SKILL.md"]
)
def test_a_link_out_of_the_workspace_asks_once(folder, tmp_path, linked):
    put_skill(tmp_path / "outside", "a")
    link(folder / linked, tmp_path / "outside" / linked)
    refused = load(folder, no)
    assert not refused.by_name and "outside the workspace" in refused.problems[0]
    questions = []
    assert list(load(folder, lambda question: questions.append(question) or True).by_name) == ["a"]
    assert len(questions) == 1 and list(load(folder).by_name) == ["a"]


def test_the_users_own_links_do_not_ask(folder, home, tmp_path):
    link(home.parent / ".agents/skills/a", put_skill(tmp_path / "dotfiles", "a"))
    assert list(load(folder).by_name) == ["a"]


def test_a_skill_that_became_a_link_since_it_was_loaded_is_not_read(folder, tmp_path):
    file = put_skill(folder, "a") / "SKILL.md"
    skill = load(folder).by_name["a"]
    file.unlink()
    with pytest.raises(StoreError, match=r"SKILL\.md"):
        skill_text(skill)
    link(file, put(tmp_path / "private.txt", "private"))
    with pytest.raises(StoreError, match=r"SKILL\.md"):
        skill_text(skill)


def test_descriptions_shrink_evenly_and_every_name_stays():
    skills = made_of({"short": "Brief."} | {f"s{n}": "x" * (200 + n) for n in range(200)})
    first, *rest = skills.listing().split("\n")
    assert first == "- short: Brief." and len(rest) == 200
    assert len({line.partition(": ")[2] for line in rest}) == 1
    assert 7800 < len(skills.listing()) <= 8000


def test_the_list_never_passes_its_limit():
    skills = made_of({f"skill-{n}": "Does a thing." for n in range(30)})
    assert all(len(skills.listing(limit)) <= limit for limit in range(800))
    assert "no room" in skills.listing(100) and "…" not in skills.listing(800)


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("Use $report.", ["report"]),
        ("($report-2), then `$report` and $report: go", ["report-2", "report"]),
        ("$reportで作って", ["report"]),
        ("It costs $5 in $HOME; see df$report, \\$report, $reports and $report-3", []),
    ],
)
def test_names_in_a_message(message, names):
    skills = made_of(dict.fromkeys(["report", "report-2", "5", "home"], "x"))
    assert [skill.name for skill in skills.named_in(message)] == names


def test_the_nearest_names():
    skills = made_of(dict.fromkeys(["weekly-report", "deploy"], "x"))
    assert [skills.nearest(name) for name in ("Weekly_Reprot", "week", "zzz")] == [["weekly-report"]] * 2 + [
        []
    ]


def test_a_skills_own_files_are_named_from_the_working_folder(folder):
    body = "Run `python ./scripts/a.py` on data/in.csv, see scripts/a.py. Not SKILL.md or x/scripts/a.py"
    put(put_skill(folder, "r", body=body) / "scripts/a.py")
    script = ".agents/skills/r/scripts/a.py"
    assert skill_message(load(folder).by_name["r"], folder).endswith(
        f"Run `python {script}` on data/in.csv, see {script}. Not SKILL.md or x/scripts/a.py"
    )


def test_a_command_in_a_skill_works_from_a_folder_with_spaces(folder):
    put(put_skill(folder / "My Work (old)", "r", body="scripts/a.py") / "scripts/a.py", "print('ran')")
    path = skill_message(load(folder / "My Work (old)").by_name["r"], folder).splitlines()[-1]
    assert subprocess.check_output(f"{sys.executable} {path}", shell=True, cwd=folder) == b"ran\n"
