"""The engine in the test's own process, where its memory can be looked at and its jobs stepped by hand."""

from dataclasses import asdict

from localcode_jupyter.conversation import ToolSpec
from localcode_jupyter.engine.cache import ContextCache
from localcode_jupyter.engine.jobs import ReadAhead
from localcode_jupyter.engine.loading import LoadedModel, ModelFile
from localcode_jupyter.engine.reply import Finished, Reply
from localcode_jupyter.engine.request import HostRequest
from localcode_jupyter.events import TextDelta, ThinkingDelta

READ = ToolSpec(
    "read",
    "Read a file.",
    {
        "type": "object",
        "properties": {
            "path": {"type": "string", "description": "Where."},
            "limit": {"type": "integer", "description": "How many lines."},
            "whole": {"type": "boolean", "description": "All of it."},
            "options": {"type": "object", "description": "More."},
        },
        "required": ["path"],
    },
)
LIST = ToolSpec("list_all", "List the files.", {"type": "object", "properties": {}})


def prose(count, seed=0):
    """Five tokens for each of `count` words, and no word twice."""
    return " ".join(f"w{(seed + 1) * 1000 + number}" for number in range(count))


def user(text):
    return {"role": "user", "content": text}


def items_of(finished):
    """A reply as a client sends it back."""
    message = finished.message
    reasoning = {"type": "reasoning", "content": message.thinking, "encrypted_content": finished.note}
    return [reasoning, {"role": "assistant", "content": message.text}]


class Engine:
    def __init__(self, path, cache_file, limit=10**9):
        self.cache = ContextCache(cache_file, limit)
        self.model = LoadedModel(ModelFile.at(path, 4096), lambda fraction: None)
        self.tokens_read = 0
        real_read = self.model.memory.read

        def counting_read(tokens, *more):
            self.tokens_read += len(tokens)
            return real_read(tokens, *more)

        self.model.memory.read = counting_read

    def close(self):
        self.model.close()

    def request(self, items, *, tools=(), options=None, **fields):
        return HostRequest.model_validate(
            {
                "input": items,
                "tools": [{"type": "function", **asdict(tool)} for tool in tools],
                "localcode": {"weights": self.model.file.path, **(options or {})},
                "max_output_tokens": 12,
                "seed": 1,
                **fields,
            }
        )

    def begin(self, items, **fields):
        return Running(Reply(self.model.file, self.request(items, **fields), self.cache), self.model)

    def reply(self, items, **fields):
        return self.begin(items, **fields).finish()

    def read_ahead(self, items, **fields):
        job = ReadAhead(self.model.file, self.request(items, **fields), self.cache)
        return Running(job, self.model)

    def rest(self):
        """What the host does once it has no job."""
        self.model.context.save_now()


class Running:
    def __init__(self, job, model):
        self.job, self.events = job, []
        job.send = self.events.append
        self.steps = job.steps(model)

    @property
    def deltas(self):
        return [event for event in self.events if isinstance(event, TextDelta | ThinkingDelta)]

    def run_until(self, condition):
        while not condition():
            next(self.steps)

    def finish(self):
        for _ in self.steps:
            pass
        return next((event for event in self.events if isinstance(event, Finished)), None)
