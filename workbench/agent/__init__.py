"""From a question to a pipeline, and from its evidence to a cited answer."""
