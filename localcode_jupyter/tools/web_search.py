"""The `web_search` tool."""

from typing import Annotated, ClassVar

from pydantic import StringConstraints

from localcode_jupyter.errors import SettingError, ToolError
from localcode_jupyter.providers import background
from localcode_jupyter.text import clip
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench
lazy from localcode_jupyter.project.locate import Project
lazy from localcode_jupyter.settings import Settings
lazy from localcode_jupyter.tools.web_engines import search


class WebSearch(Tool):
    """Search the web."""

    name: ClassVar[str] = "web_search"
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

    @classmethod
    def available(cls, project: Project, settings: Settings) -> bool:
        return settings.search_provider != "disabled"

    def plan(self, bench: Workbench) -> Action:
        intent = Intent(Access.SEARCH, f"Search {bench.settings.search_provider}", self.query)
        return Action(intent, lambda: self._search(bench))

    def _search(self, bench: Workbench) -> Outcome:
        try:
            hits = background.run(search(self.query, bench.settings), bench.stop)
        except SettingError as error:
            raise ToolError(str(error)) from error
        entries = (f"{_line(hit.title)}\n{hit.url}\n{_line(hit.snippet)}".strip() for hit in hits)
        remark = f"{len(hits)} result{'' if len(hits) == 1 else 's'}"
        return Outcome("\n\n".join(entries) or "No results.", remark)


def _line(text: str) -> str:
    return clip(" ".join(text.split()), 400)
