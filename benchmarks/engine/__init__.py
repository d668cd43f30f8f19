"""The on-device engine beside llama-cpp-python's `Llama` and llama-server, on the same weights."""
