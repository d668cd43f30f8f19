"""The real host, with only its choice of tokens scripted.

No test model thinks or speaks Qwen's tool syntax, so the scores of a random one are replaced. All else is
real: the template, the reading, the sampler, the grammar, the parser and the cache.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from localcode_jupyter.engine.address import HostFolder
from localcode_jupyter.engine.launch import HOST_VARIABLES, stop_host

PAUSE = "<pause>"
"""In a script: the model now writes " well" slowly, until its thinking is closed or it is stopped."""
END = "<|im_end|>"


class ScriptedHost:
    """Each reply is the script that is filed under the last words of its prompt to have one."""

    def __init__(self, folder):
        self._script, self._reads = folder / "script.json", folder / "reads.jsonl"
        self._reads.touch()
        self._taken = 0
        self._replies = {}
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        stop_host()
        self.process.wait()

    def start(self):
        command = [sys.executable, "-m", __name__, str(self._script), str(self._reads)]
        self.process = subprocess.Popen(
            command, cwd=Path(__file__).parents[2], env=os.environ | HOST_VARIABLES
        )
        while not HostFolder.of_this_home().address():
            assert self.process.poll() is None
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def after(self, cue, reply):
        self._replies[cue] = reply
        self._script.write_text(json.dumps(self._replies))

    def take_read_text(self):
        """All that the model has read since this was last asked."""
        *lines, _unfinished = self._reads.read_text().split("\n")[self._taken :]
        self._taken += len(lines)
        return "".join(map(json.loads, lines))


def script_the_host(script, reads):
    import numpy as np

    from localcode_jupyter.engine.chat.prompt import Prompter
    from localcode_jupyter.engine.llama.memory import Memory
    from localcode_jupyter.engine.writer import Writer

    real_prompter, real_writer, real_choose, real_read = (
        Prompter.__init__,
        Writer.__init__,
        Writer.choose,
        Memory.read,
    )
    loaded = {}

    def new_prompter(self, vocabulary, template):
        real_prompter(self, vocabulary, template)
        loaded["vocabulary"] = vocabulary

    def new_writer(self, prompter, chat, prompt, style):
        real_writer(self, prompter, chat, prompt, style)
        replies = json.loads(script.read_text())
        self.script = replies[max(replies, key=prompt.text.rfind)]

    def choose(self, logits):
        vocabulary = loaded["vocabulary"]
        wanted = _what_comes_next(self.script, vocabulary.text(self.tokens))
        scores = np.full_like(logits, -100)
        # A letter at a time: not how the tokeniser would cut it, as happens with real models too.
        first = vocabulary.tokenise(wanted)[0] if wanted else vocabulary.eos
        is_plain = wanted[:1].isascii() and wanted[:1].isalpha()
        scores[vocabulary.tokenise(wanted[0])[0] if is_plain else first] = 0
        return real_choose(self, scores)

    def read(self, tokens, *more):
        done = real_read(self, tokens, *more)
        if done and "vocabulary" in loaded:
            with reads.open("a") as log:
                print(json.dumps(loaded["vocabulary"].text(tokens)), file=log)
        return done

    Prompter.__init__, Writer.__init__, Writer.choose, Memory.read = new_prompter, new_writer, choose, read


def _what_comes_next(script, written):
    if "</think>" in written and "</think>" in script:  # The host may have closed the thinking early.
        script, written = script.partition("</think>")[2], written.partition("</think>")[2]
    before, pause, _ = script.partition(PAUSE)
    if pause and len(written) >= len(before):
        time.sleep(0.02)
        return " well"
    return before[len(written) :]


if __name__ == "__main__":
    from localcode_jupyter.engine.host import main

    script_the_host(*map(Path, sys.argv[1:]))
    main()
