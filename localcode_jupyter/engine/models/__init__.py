"""Which models there are, and getting one onto this machine. Kernels import this, so it stays light."""
