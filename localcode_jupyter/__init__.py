"""A coding agent that lives in the Jupyter kernel."""

lazy from localcode_jupyter.kernel.extension import load_ipython_extension, unload_ipython_extension

__all__ = ["load_ipython_extension", "unload_ipython_extension"]
__version__ = "0.1.0"
