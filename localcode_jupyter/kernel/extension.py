"""What `%load_ext` installs. It stays light: the agent is imported with the first message."""

from contextlib import suppress

from IPython.core.completer import CompletionContext, SimpleMatcherResult, context_matcher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand

from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.kernel.cell_syntax import AgentLine, message_cell_to_call
from localcode_jupyter.kernel.location import notebook_path, project_folder
from localcode_jupyter.kernel.recent_error import recent_error
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.packages import make_importable
from localcode_jupyter.syntax import agent_text
lazy from localcode_jupyter.kernel.completion import complete
lazy from localcode_jupyter.kernel.magic import magic_for


def load_ipython_extension(shell: InteractiveShell) -> None:
    if message_cell_to_call in shell.input_transformers_cleanup:
        return

    @no_var_expand
    def agent(line: str, cell: str | None = None) -> None:
        """Send a message to the agent, or run a command. `%agent /help` lists the commands and flags."""
        magic_for(shell).run(line if cell is None else f"{line}\n{cell}")

    shell.register_magic_function(agent, "line_cell")
    # First, since IPython's own clean-up would strip `>>>` and indentation from the message.
    shell.input_transformers_cleanup.insert(0, message_cell_to_call)
    shell.input_transformer_manager.token_transformers.append(AgentLine)
    shell.Completer.custom_matchers.append(context_matcher()(_complete))
    shell.events.register("post_run_cell", recent_error.note)
    # The notebook's own cells may import what the agent once installed.
    with suppress(LocalCodeError):
        make_importable(locate_project(project_folder(shell, notebook_path(shell))))


def unload_ipython_extension(shell: InteractiveShell) -> None:
    if message_cell_to_call not in shell.input_transformers_cleanup:
        return
    for magics in shell.magics_manager.magics.values():
        magics.pop("agent", None)
    shell.input_transformers_cleanup.remove(message_cell_to_call)
    shell.input_transformer_manager.token_transformers.remove(AgentLine)
    shell.Completer.custom_matchers.remove(_complete)
    shell.events.unregister("post_run_cell", recent_error.note)


def _complete(context: CompletionContext) -> SimpleMatcherResult:
    if context.full_text.strip() != "$" and agent_text(context.full_text) is None:
        return {"completions": []}
    return complete(context.text_until_cursor)
