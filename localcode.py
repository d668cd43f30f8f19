"""The name that `%load_ext localcode` imports."""

from localcode_jupyter import load_ipython_extension, unload_ipython_extension

__all__ = ["load_ipython_extension", "unload_ipython_extension"]
