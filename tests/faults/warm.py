"""Importing this does once what every new kernel would do before its first message."""

import anyio._backends._asyncio  # noqa: F401

from localcode_jupyter.agent.toolbox import TOOLS, spec_of
from localcode_jupyter.providers import transport
from tests.support.session import fresh_shell

fresh_shell().run_cell("pass")
transport.new_client(direct=True)
for tool in TOOLS:
    spec_of(tool)
