"""What sets each family of models apart, as data. A model's chat template tells which it belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from localcode_jupyter.engine.chat.calls import ObjectCalls, TaggedCalls
from localcode_jupyter.engine.sampling import GREEDY, Sampling
from localcode_jupyter.settings import Effort

type Part = Literal["header", "thinking", "text", "calls"]
"""The parts of a reply. A header is what a model writes between the others, for nobody to see."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    signs: tuple[str, ...]
    """A template that holds all of these speaks it."""
    calls: TaggedCalls | ObjectCalls
    calls_start_in: tuple[Part, ...] = ("text",)
    knows_tools: bool = True
    """The template renders tools. Otherwise they are explained in the system text."""
    first_part: Part = "text"
    thinking_start: str = "<think>"
    switches: Mapping[Part, Mapping[str, Part]] = field(
        default_factory=lambda: {"thinking": {"</think>": "text"}}
    )
    """In each part, the markers that lead to another."""
    thinking_ends: tuple[str, ...] = ("\n</think>\n\n",)
    """What is written for the model to end its thinking: the first time, and whenever it starts again."""
    wrap_up: str = ""
    """Ends a thought that is cut short. Without it, some models go on thinking in the answer."""
    stops: tuple[str, ...] = ()
    """Markers that end a reply, which not every GGUF file flags as such."""
    efforts: Mapping[Effort, str] = field(default_factory=dict)
    """The template's `reasoning_effort` for each of ours. One that is missing is left unset."""
    text_beside_calls: bool = True
    """The template can render a message that has both."""
    sampled: Sampling
    deterministic: Sampling = GREEDY


def _levels(low: str, medium: str, high: str, most: str) -> dict[Effort, str]:
    return {"low": low, "medium": medium, "high": high, "max": most}


def _dsml(prefix: str, block: str) -> TaggedCalls:
    return TaggedCalls(
        opener=f"<{prefix}{block}>",
        opening=f"<{prefix}{block}>\n",
        head=f'<{prefix}invoke name="',
        necks=('">\n\n',),
        key_head=f'<{prefix}parameter name="',
        key_necks=('" string="true">', '" string="false">'),
        value_tail=f"</{prefix}parameter>",
        tail=f"</{prefix}invoke>",
        closing=f"\n</{prefix}{block}>",
    )


QWEN = Dialect(
    name="Qwen XML",
    signs=("<function=", "<parameter="),
    calls=TaggedCalls(
        opener="<tool_call>",
        head="<tool_call>\n<function=",
        necks=(">\n",),
        key_head="<parameter=",
        key_necks=(">",),
        framed=True,
        value_tail="</parameter>",
        tail="</function>\n</tool_call>",
    ),
    calls_start_in=("thinking", "text"),  # These models sometimes go straight from a thought to a call.
    # The words that Qwen's makers give for this.
    wrap_up="\n\nConsidering the limited time by the user, I have to give the solution based on the thinking "
    "directly now.",
    stops=("<|im_end|>",),
    sampled=Sampling(temperature=0.6, top_p=0.95, top_k=20),
)
QWEN_3_8 = replace(
    QWEN,
    name="Qwen 3.8",
    signs=(*QWEN.signs, "reasoning_effort"),
    efforts=_levels("low", "medium", "xhigh", "xhigh"),
    sampled=Sampling(temperature=1.0, top_p=0.95, top_k=20),
)
HERMES = Dialect(
    name="Hermes JSON",
    signs=("<tool_call>", "arguments"),
    calls=ObjectCalls(
        opener="<tool_call>",
        head='<tool_call>\n{"name": "',
        necks=('", "arguments": ',),
        tail="}\n</tool_call>",
    ),
    wrap_up=QWEN.wrap_up,
    stops=QWEN.stops,
    sampled=QWEN.sampled,
)
DEEPSEEK_4 = Dialect(
    name="DeepSeek 4",
    signs=("｜DSML｜",),
    calls=_dsml("｜DSML｜", "tool_calls"),
    thinking_ends=("</think>",),
    stops=("<｜end▁of▁sentence｜>",),
    efforts={"max": "max"},
    sampled=Sampling(temperature=1.0),
)
DEEPSEEK_4_1 = replace(
    DEEPSEEK_4,
    name="DeepSeek 4.1",
    signs=("｜DSML｜", " calls>"),
    calls=_dsml("｜DSML｜ ", "calls"),
    efforts=_levels("low", "high", "high", "max"),
    sampled=Sampling(temperature=1.0, top_p=0.95),
)
GLM = Dialect(
    name="GLM",
    signs=("<arg_key>", "<|observation|>"),
    calls=TaggedCalls(
        opener="<tool_call>",
        head="<tool_call>",
        necks=("\n",),
        key_head="<arg_key>",
        key_necks=("</arg_key>\n<arg_value>",),
        value_tail="</arg_value>",
        tail="</tool_call>",
    ),
    thinking_ends=("</think>",),
    stops=("<|user|>", "<|observation|>"),
    efforts=_levels("low", "high", "high", "max"),
    sampled=Sampling(temperature=1.0, top_p=0.95),
    deterministic=Sampling(temperature=0.3, top_p=0.8),  # Greedy, it repeats itself deep into a long task.
)
SPARK = replace(
    GLM,
    name="Spark",
    signs=("<arg_key>",),
    stops=("<｜end▁of▁sentence｜>",),
    efforts={},
    deterministic=GREEDY,
)
GEMMA_4 = Dialect(
    name="Gemma 4",
    signs=("<|tool_call>", "<|turn>"),
    calls=ObjectCalls(
        opener="<|tool_call>", head="<|tool_call>call:", necks=("",), quote='<|"|>', tail="<tool_call|>"
    ),
    thinking_start="<|channel>thought",
    switches={"thinking": {"<channel|>": "text"}},
    thinking_ends=("\n<channel|>",),
    stops=("<turn|>", "<|tool_response>"),
    text_beside_calls=False,
    sampled=Sampling(temperature=1.0, top_p=0.95, top_k=64),
)
HARMONY = Dialect(
    name="gpt-oss",
    signs=("<|channel|>", "<|message|>"),
    calls=ObjectCalls(
        opener="to=functions.",
        head="to=functions.",
        necks=tuple(
            f"{channel}{kind}<|message|>"
            for channel in ("", "<|channel|>commentary")
            for kind in ("", " json", " <|constrain|>json", "<|constrain|>json")
        ),
        tail="",
        parallel=False,
    ),
    calls_start_in=("header",),
    first_part="header",
    thinking_start="<|channel|>analysis<|message|>",
    switches={
        "header": {"analysis<|message|>": "thinking", "<|message|>": "text"},
        "thinking": {"<|end|>": "header"},
        "text": {"<|end|>": "header"},
    },
    thinking_ends=("<|end|><|start|>assistant", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    stops=("<|call|>", "<|return|>"),
    efforts=_levels("low", "medium", "high", "high"),
    text_beside_calls=False,
    sampled=Sampling(temperature=1.0),
)
PLAIN = Dialect(
    name="plain",
    signs=(),
    calls=HERMES.calls,
    knows_tools=False,
    sampled=Sampling(temperature=0.7, top_p=0.9, top_k=40),
)

DIALECTS = (QWEN_3_8, QWEN, DEEPSEEK_4_1, DEEPSEEK_4, GLM, SPARK, GEMMA_4, HARMONY, HERMES, PLAIN)


def dialect_of(template: str) -> Dialect:
    dialect = next(dialect for dialect in DIALECTS if all(sign in template for sign in dialect.signs))
    return dialect if "reasoning_effort" in template else replace(dialect, efforts={})
