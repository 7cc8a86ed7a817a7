"""Where sources come from: search providers, and fetching."""
