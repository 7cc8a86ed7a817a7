"""The host's side of each SDK call."""
