"""The child process that runs a pipeline: its lockdown, its channel to the host, and the SDK."""
