"""Starts the sandbox, brokers and stores its calls, and records the run."""
