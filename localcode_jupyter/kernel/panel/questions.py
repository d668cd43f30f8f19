"""Waiting for a click, in the panel or in a running cell."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import asdict
from html import escape
from queue import Empty, SimpleQueue

from localcode_jupyter.events import Answer, Question
from localcode_jupyter.kernel.panel.link import POLL, Message
from localcode_jupyter.markup import visible
lazy from localcode_jupyter.kernel.panel.html import render_code


class Questions:
    def __init__(self) -> None:
        self._open: dict[int, SimpleQueue[Answer]] = {}
        self._numbers = itertools.count(1)

    def ask(
        self,
        question: Question,
        show: Callable[[Message | None], None],
        stopped: Callable[[], bool] = lambda: False,
    ) -> Answer:
        """`show` gets the question for the browser, and None once it is over."""
        number = next(self._numbers)
        answers = self._open[number] = SimpleQueue()
        try:
            show(_for_browser(question, number))
            while not stopped():
                with contextlib.suppress(Empty):
                    return answers.get(timeout=POLL)
            raise KeyboardInterrupt
        finally:
            del self._open[number]
            show(None)

    def answer(self, tab: str, id: int, key: str, text: str) -> None:
        """The first answer counts. A second click, or one in another tab, cannot reach the next question."""
        if answers := self._open.get(id):
            answers.put(Answer(key, text.strip()))


def _for_browser(question: Question, number: int) -> Message:
    return {
        "id": number,
        "title": visible(question.title),
        "detail": question.detail and _render_detail(question),
        "detail_text": question.detail.rstrip(),
        "options": [asdict(option) for option in question.options],
        "takes_note": next((option.key for option in question.options if option.takes_note), ""),
        "secret": question.secret,
    }


def _render_detail(question: Question) -> str:
    if question.language:
        return render_code(question.detail, question.language)
    return f'<p class="lc-question-detail">{escape(visible(question.detail))}</p>'
