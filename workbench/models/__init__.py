"""Chat models through any OpenAI-compatible endpoint, and search models on this machine."""
