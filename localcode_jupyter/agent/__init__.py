"""The loop and its policies. It reaches the kernel and the user only through protocols."""
