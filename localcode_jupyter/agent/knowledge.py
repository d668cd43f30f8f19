"""What a thread knows from the moment it is opened: instructions, skills and memory."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from pathlib import Path

from localcode_jupyter.agent.allocator import allocate
from localcode_jupyter.conversation import Model
from localcode_jupyter.files import read_text
from localcode_jupyter.masking import mask
from localcode_jupyter.project.documents import Confirm
from localcode_jupyter.project.instructions import load_instructions
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.memory import load_memory
from localcode_jupyter.project.prompt_file import load_system_prompt
from localcode_jupyter.project.skills import load_skills

_SKILL_LIST_LIMIT = 8000
_CUT = "\n[The rest was cut for lack of room.]"


def _never(question: str) -> bool:
    return False


def _ignore(text: str) -> None:
    pass


class Knowledge:
    def __init__(
        self,
        project: Project,
        *,
        memory: bool,
        confirm: Confirm = _never,
        tell: Callable[[str], None] = _ignore,
    ) -> None:
        self.project = project
        self.instructions = load_instructions(project, confirm)
        self.skills = load_skills(project, confirm)
        self.memory = load_memory(project, confirm) if memory else None
        self._memory_text = self.memory.text if self.memory else ""
        self._confirm = confirm
        self._tell = tell
        self._prompts: dict[Model, str] = {}
        self._tell_all(self.instructions.problems + self.skills.problems)
        self._tell_all(self.memory.problems if self.memory else ())

    @property
    def standing_text(self) -> str:
        """All of the instructions and the memory."""
        return "\n".join([*(file.text for file in self.instructions.files), self._memory_text])

    def silent(self) -> Knowledge:
        """A copy that neither asks nor tells, for work that the user did not start."""
        twin = copy(self)
        twin._confirm, twin._tell, twin._prompts = _never, _ignore, dict(self._prompts)
        return twin

    def system_prompt(self, model: Model) -> str:
        """The same bytes for as long as the thread is open, so that caches hold."""
        if model not in self._prompts:
            self._prompts[model] = self._render(model)
        return self._prompts[model]

    def _render(self, model: Model) -> str:
        default = read_text(Path(__file__).with_name("system_prompt.md"))
        template = load_system_prompt(self.project, model.name, default, self._confirm)
        self._tell_all(template.problems)
        parts = allocate(
            {
                "instructions": self._fit_instructions,
                "memory": partial(shortened, self._memory_text),
                "skill list": lambda limit: self.skills.listing(min(limit, _SKILL_LIST_LIMIT)),
            },
            model.input_room,
        )
        self._tell_cuts(parts, model)
        values = {
            "SKILLS_INSTRUCTIONS": _headed(
                'Skills. To use one, first read the path "$name":', parts["skill list"]
            ),
            "PROJECT_INSTRUCTIONS": _headed(
                "Follow these instructions, unless the user asks otherwise:", parts["instructions"]
            ),
            "MEMORY_CONTEXT": _headed("You remember this from earlier conversations:", parts["memory"]),
        }
        return mask(template.render(values)).strip()

    def _fit_instructions(self, limit: int) -> str:
        """A short file stays whole, and leaves its room to a long one."""
        files = self.instructions.files
        texts = {}
        for served, file in enumerate(sorted(files, key=lambda file: len(file.text))):
            texts[file.path] = shortened(file.text + _CUT * file.cut, limit // (len(files) - served))
            limit -= len(texts[file.path])
        return "\n\n".join(texts[file.path] for file in files)

    def _tell_cuts(self, parts: dict[str, str], model: Model) -> None:
        cut = [str(file.path) for file in self.instructions.files if file.text not in parts["instructions"]]
        cut += ["Memory"] * (self._memory_text not in parts["memory"])
        self._tell_all(
            f"{name} is too long for the window of {model.name}, which sees only its start." for name in cut
        )

    def _tell_all(self, problems: Iterable[str]) -> None:
        for problem in problems:
            self._tell(problem)


def shortened(text: str, limit: int) -> str:
    """The start of a document, and word to the model that there was more."""
    return text if len(text) <= limit else text[: max(limit - len(_CUT), 0)] + _CUT


def _headed(heading: str, text: str) -> str:
    return f"{heading}\n{text}" if text else ""
