"""The kernel's half of the JupyterLab extension and the chat panel."""
