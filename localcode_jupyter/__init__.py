"""A coding agent that lives in the Jupyter kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__version__ = "0.1.0"


def load_ipython_extension(shell: InteractiveShell) -> None:
    # Imported here so that the model host and the command line never load IPython.
    from localcode_jupyter.kernel.extension import load

    load(shell)


def unload_ipython_extension(shell: InteractiveShell) -> None:
    from localcode_jupyter.kernel.extension import unload

    unload(shell)
