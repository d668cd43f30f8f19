"""Getting a message past IPython's own syntax untouched."""

from collections.abc import Sequence
from tokenize import TokenInfo

from IPython.core.inputtransformer2 import EscapedCommand

from localcode_jupyter.syntax import agent_text


def message_cell_to_call(lines: list[str]) -> list[str]:
    text = agent_text("".join(lines))
    return lines if text is None else [f"get_ipython().run_line_magic('agent', {text!r})\n"]


# A terminal skips such transformers when it asks whether a cell is complete, so `%%agent` waits for its body.
vars(message_cell_to_call)["has_side_effects"] = True


class AgentLine(EscapedCommand):
    """`%agent why?` among other lines: it outranks IPython's help syntax."""

    priority = 0

    @classmethod
    def find(cls, tokens_by_line: Sequence[Sequence[TokenInfo]]) -> AgentLine | None:
        for line in tokens_by_line:
            words = [token for token in line[:12] if token.string.strip()]
            if (
                [token.string for token in words[:2]] == ["%", "agent"]
                and len(words) > 2
                and words[2].string != "?"
            ):
                return cls(words[0].start)
        return None
