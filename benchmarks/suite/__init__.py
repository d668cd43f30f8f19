"""Checked notebook tasks on public data, run on the agent and on baselines."""
