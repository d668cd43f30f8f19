"""Threads, and the database that keeps them."""
