"""Help for a model with no tool syntax, which is a small one as a rule.

It goes by the wording of a request, in English. Where nothing matches, the model is on its own.
"""

import re

from localcode_jupyter.project.skills import Skill, Skills

_QUESTION = re.compile(r"(?i)(?:what|which|who|when|where|how (?:many|much)|count)\b")
_POLITE_ORDER = re.compile(r"(?i)\b(?:(?:can|could|would|will) (?:you|we)|please|fix)\b")


def only_asks(request: str) -> bool:
    return bool(_QUESTION.match(request) or request.endswith("?")) and not _POLITE_ORDER.search(request)


def matching_skills(request: str, skills: Skills) -> list[Skill]:
    """Those whose whole name, of two words or more, is in the request."""
    words = _stems(request)
    names = {name: _stems(name) for name in skills.by_name}
    return [skills.by_name[name] for name, stems in names.items() if len(stems) > 1 and stems <= words]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}
