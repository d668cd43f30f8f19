"""Commands that show what the project gives the agent."""

from localcode_jupyter.agent.commands.invocation import Invocation
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import OpenFile
from localcode_jupyter.markup import code, escape, table
from localcode_jupyter.project.overview import ListedFile, list_files
from localcode_jupyter.project.skills import Skill, built_in_folder


def skills(call: Invocation) -> str:
    knowledge = call.session.knowledge
    found = knowledge.skills

    def place(skill: Skill) -> str:
        built_in = skill.folder.is_relative_to(built_in_folder())
        return "built in" if built_in else code(knowledge.project.label(skill.folder))

    rows = (
        [escape(f"${skill.name}"), escape(skill.description), place(skill)]
        for skill in found.by_name.values()
    )
    winners = found.by_name
    notes = [
        f"{escape(lost.name)} ({place(lost)}) is shadowed by {place(winners[lost.name])}."
        for lost in found.shadowed
    ]
    return "\n\n".join([table(["Skill", "What it does", "From"], rows), *notes, *map(escape, found.problems)])


def memory(call: Invocation) -> str | None:
    knowledge = call.session.knowledge
    listed = list_files(knowledge.project, knowledge.instructions, knowledge.memory)
    files = {str(number): file for number, file in enumerate(listed, 1)}
    if not call.argument:
        rows = ([number, code(file.label), _state_of(file)] for number, file in files.items())
        note = "Open one with `/memory NUMBER`." + " Memory is off." * (knowledge.memory is None)
        return f"{table(['', 'File', 'In this thread'], rows)}\n\n{note}"
    chosen = [file for number, file in files.items() if call.argument in (number, file.label, file.path.name)]
    if len(chosen) != 1:
        raise SettingError(f"Name the file by its number, 1 to {len(files)}. /memory lists them.")
    call.session.user.show(OpenFile(chosen[0].path))
    return None


def _state_of(file: ListedFile) -> str:
    return "loaded" if file.loaded else "not loaded" if file.path.exists() else "no file yet"
