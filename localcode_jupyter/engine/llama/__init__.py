"""The calls into llama.cpp. Only the host process imports these."""
