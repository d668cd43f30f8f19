"""Writing a project skill, and checking it with the loader that will read it."""

import ast
import re
import textwrap

import yaml
from IPython.core.inputtransformer2 import TransformerManager

from localcode_jupyter import markup
from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import read_text
from localcode_jupyter.kit.place import current_project
from localcode_jupyter.kit.results import save
from localcode_jupyter.masking import MASK, mask
from localcode_jupyter.project.skills import DESCRIPTION_LIMIT, NAME_LIMIT, load_skills, skill_text

MOST_LINES_TO_COPY = 8
"""Longer code goes into a script, so that no model has to write it out again."""


def create_skill(
    name: str, description: str, code: str = "", *, notes: str = "", replace: bool = False
) -> None:
    name, description = "-".join(re.findall(r"[^\W_]+", name.lower())), " ".join(description.split())
    code = textwrap.dedent(code).strip()
    _check_parts(name, description, code, notes)
    folder = current_project().folder / ".agents" / "skills" / name
    files = {folder / path: text for path, text in _files(name, description, code, notes.strip()).items()}
    if not replace and any(file.exists() and read_text(file) != text for file, text in files.items()):
        raise ToolError(f"There is a skill {name} already. Use another name, or give replace=True.")
    for file, text in files.items():
        save(file, text)
    check_skill(name)


def check_skill(name: str) -> None:
    project, name = current_project(), name.lstrip("$")
    skills = load_skills(project, confirm=lambda question: False)
    problems = [problem for problem in skills.problems if name in problem]
    if not (skill := skills.by_name.get(name)):
        raise ToolError(
            " ".join(problems) or f"There is no skill {name}. There are: {', '.join(skills.by_name)}."
        )
    named = re.findall(r"(?<![\w/])(?:scripts|references|assets)/[\w./-]*\w", skill_text(skill))
    problems += [
        f"It names {path}, which is missing." for path in named if not (skill.folder / path).exists()
    ]
    if problems:
        raise ToolError(" ".join(problems))
    hidden = (
        " It hides another skill of that name." if any(each.name == name for each in skills.shadowed) else ""
    )
    print(f"The skill in {project.label(skill.folder)} loads. Use it as ${name} after /reload.{hidden}")


def _check_parts(name: str, description: str, code: str, notes: str) -> None:
    if not (0 < len(name) <= NAME_LIMIT and name[0].isalpha()):
        raise ToolError(
            f"A name starts with a letter, and has up to {NAME_LIMIT} letters, digits and dashes."
        )
    if not 0 < len(description) <= DESCRIPTION_LIMIT:
        raise ToolError(f"A description has 1 to {DESCRIPTION_LIMIT:,} characters.")
    if code in {"", "CODE"} and not notes.strip():
        raise ToolError("Give the code that did the work as `code`, or its steps as `notes`.")
    if MASK in mask(code + notes):
        raise ToolError("A skill is shared with the project. Read the secret from an environment variable.")
    try:
        ast.parse(TransformerManager().transform_cell(code))
    except SyntaxError as error:
        raise ToolError(f"The code has a fault in line {error.lineno}: {error.msg}.") from error


def _files(name: str, description: str, code: str, notes: str) -> dict[str, str]:
    scripts = {}
    if code.count("\n") >= MOST_LINES_TO_COPY:
        has_magics = TransformerManager().transform_cell(code).strip() != code
        script = f"scripts/run.{'ipy' if has_magics else 'py'}"
        scripts, code = {script: f"{code}\n"}, f"%run -i {script}"
    front = yaml.safe_dump({"name": name, "description": description}, sort_keys=False, allow_unicode=True)
    steps = ["Run this, then tell the user the result.", markup.code_block(code, "python")] if code else []
    return {**scripts, "SKILL.md": "\n\n".join(filter(None, [f"---\n{front}---", notes, *steps])) + "\n"}
