"""Language models, through any OpenAI-compatible endpoint."""
