"""A session on a real IPython shell in the test's own process."""

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from localcode_jupyter.agent.session import Session
from localcode_jupyter.kernel.namespace import LiveNamespace
from localcode_jupyter.kernel.saved_notebook import SavedNotebook
from tests.support.user import RecordingUser


def fresh_shell():
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.reset(new_session=False)
    return shell


def new_session(folder, *answers, owner="analysis.ipynb", shell=None):
    """Without `shell`, it is as if the kernel had been restarted."""
    namespace = LiveNamespace(shell or fresh_shell())
    return Session(lambda: folder, namespace, SavedNotebook(None), RecordingUser(*answers), owner, {})
