"""What a request seems to want, going by its words. In other languages than English, nothing matches."""

import re

from localcode_jupyter.project.skills import Skill, Skills

FILE_NAME = re.compile(r"[\w./-]+\.[A-Za-z]\w*")
MOST = "most|best|peak|(?:high|larg|bigg|great|long|strong|heavi|hott|warm|old|wid|deep)est"

_QUESTION = re.compile(r"(?i)(?:^|[.,:]\s+)(?:what|which|who|when|where|how)\b|\?\s*$")
_POLITE_ORDER = re.compile(r"(?i)\b(?:(?:can|could|would|will) (?:you|we)|how about|what about)\b")
_LOOKING = re.compile(
    r"(?i)\b(?:show|list|print|tell|give|find|count|compare|describe|summari[sz]e|average|mean|median|total"
    r"|look up|add up|name the \w+ with|how many|plot|draw|chart|histogram|save|export|write"
    r"|new (?:table|dataframe|variable))\b"
)
_REMOVING = "remove|drop|delete|discard|get rid of|filter out|throw (?:out|away)"
_CHANGING = re.compile(
    rf"(?i)\b(?:{_REMOVING}|add(?! up)|append|insert|keep|filter|rename|sort|reorder|fill|convert|replace"
    r"|round|set|overwrite|change|update|clean|fix|correct|impute|cast|recode|cap|flag|subtract|scale"
    r"|call (?:that|this|the) column|(?:bring|pull|merge|join)\b.* into"
    r"|(?:standardi|normali)[sz]e|cent(?:er|re)|(?:new|a) column)\b"
    r"|\b(?:create|make|put|store|calculate|compute)\b(?!.*\b(?:plot|chart|histogram)).*\bcolumn\b"
)
_CHART = re.compile(
    r"(?i)\b(?:\w*plot|draw|chart|graph|histogram|visuali[sz]e|scatter|heatmap|(?:a|as|horizontal) bars?)\b"
)
_CELL_EDIT = re.compile(
    r"(?is)\b(?:edit|change|rewrite|modify|update|make|fix|correct)\b.*\bcell\b|\bcell\b.*\bfix\b"
    r"|^(?!.*\b(?:explain|describe|run|delete|move|copy|read|below|above|after)\b)"
    r".*\b(?:this|the (?:selected|current)) cell\b"
)
_WHICH = (
    r"(?:^|[,:.] )(?:\w+ )?(?:which|who|when|what (?:year|month|day|date))\b"
    r"|\b(?:name|find|me|is|what's) the (?!row|record|entry|one\b)\w+ (?:with|that ha[sd]) the\b"
)
_WHICH_EXTREME = re.compile(
    rf"(?i)(?:{_WHICH}).*?(?<!\bat )\b"
    rf"(?:(?P<max>{MOST})|least|(?:few|low|small|short|weak|light|cold|cheap|young)est)\b"
)
_NEW_CELL = re.compile(r"(?i)\b(?:a|new|another) cell\b")
_LASTING = re.compile(
    r"(?i)\b(?:always|never|from now on|(?:I|we) (?:am|are|prefer|use|work)|(?:my|our) \w+ (?:is|are))\b"
)
_LONGEST_GUESSED_FROM = 200
"""Characters. A longer message holds a skill's words by chance."""
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FILLER = re.compile(
    "about|all|and|are|can|did|each|for|from|has|have|how|into|many|not|one|that|the|there|this|use|was|were"
    "|what|which|with|you"
)


def only_asks(request: str) -> bool:
    return bool(_QUESTION.search(request)) and not _POLITE_ORDER.search(request) and not _orders(request)


def only_looks(request: str) -> bool:
    """It gives no reason to change a table that exists."""
    return only_asks(request) or bool(_LOOKING.search(request) and not _CHANGING.search(request))


def wants_a_value(request: str) -> bool:
    return only_looks(request) and not (_CHART.search(request) or wants_a_file(request))


def wants_a_change(request: str) -> bool:
    return _orders(request) and not _LOOKING.search(request)


def wants_a_removal(request: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{_REMOVING})\b", request))


def asks_which(request: str) -> bool:
    return bool(re.search(_WHICH, request, re.IGNORECASE))


def wants_a_file(request: str) -> bool:
    return bool(re.search(r"(?i)\b(?:saved?|export|write|dump)\b", request))


def wants_a_chart(request: str) -> bool:
    """And names no library for it."""
    names_one = re.search(r"(?i)\b(?:seaborn|sns|plotly|altair|bokeh|plotnine|hvplot)\b", request)
    return not names_one and bool(_CHART.search(request))


def wants_a_fix(request: str) -> bool:
    words = r"fix|repair|debug|\w*error|fail(?:s|ed)?|broke\w*|crash\w*|\w+(?:n't| not) (?:run|work)\w*"
    return bool(re.search(rf"(?i)\b(?:{words})\b", request))


def names_given(request: str) -> list[str]:
    """Those that it gives to something new, or spells as only code does."""
    found = re.findall(
        r"""(?i)\b(?:called|named|call (?:it|the \w+)) [`'"]?(\w+)|\b([a-z]+_\w+)""",
        FILE_NAME.sub("", request),
    )
    return list(map("".join, found))


def speaks_of_a_cell(request: str) -> bool:
    return bool(re.search(r"(?i)\b(?:this|the (?:selected|current)) cell\b", request))


def wants_an_explanation(request: str) -> bool:
    """Of a cell, which must then not be run."""
    return speaks_of_a_cell(request) and bool(
        re.match(r"(?i)(?:please )?(?:explain|describe|what does)\b", request)
    )


def wants_a_text_cell(request: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:add|insert|write|create|make) an? (?:new )?(?:markdown|text) cell\b", request)
    )


def wants_a_cell_edit(request: str) -> bool:
    return bool(_CELL_EDIT.search(request)) and not (_NEW_CELL.search(request) or only_asks(request))


def states_for_good(request: str, fact: str) -> bool:
    """The request tells something that will hold, and `fact` adds next to nothing to it."""
    words = stems(fact) - {"user"}
    return bool(_LASTING.search(request)) and len(words & stems(request)) > 2 * len(words - stems(request))


def extreme_wanted(request: str) -> str:
    """`max` or `min`, where it asks which one is the highest or lowest."""
    found = _WHICH_EXTREME.search(request)
    return "" if not found else "max" if found["max"] else "min"


def matching_skills(request: str, skills: Skills) -> list[Skill]:
    """Those whose name, of two words or more, is in the request, or most of whose description is."""
    run = _run_of(request) if len(request) <= _LONGEST_GUESSED_FROM else ""
    words = set(run.split())
    return [
        skill
        for skill in skills.by_name.values()
        if (len(stems(skill.name)) > 1 and f" {_run_of(skill.name)} " in f" {run} ")
        or max(len(purpose := stems(skill.description.partition(". ")[0])) / 2, 2) < len(purpose & words)
    ]


def in_digits(request: str) -> str:
    """The word "one" stays, since it is seldom a count."""
    return re.sub(
        rf"(?i)\b(?!one)(?:{'|'.join(_COUNTS)})\b", lambda word: str(_COUNTS.index(word[0].lower())), request
    )


def stems(text: str) -> set[str]:
    return set(_run_of(text).split())


def _run_of(text: str) -> str:
    """Its stems, in their order."""
    words = re.findall(r"[^\W_]{3,}", text.lower())
    return " ".join(word.removesuffix("s") for word in words if not _FILLER.fullmatch(word))


def _orders(request: str) -> bool:
    """A sentence of it starts with a verb of change."""
    sentences = re.split(r"(?i)[.?!,]\s+|\n|\b(?:please|then|now)\s+", request)
    return any(_CHANGING.match(sentence) for sentence in sentences)
