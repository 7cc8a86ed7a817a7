"""The user's own documents: reading them, indexing them, and ranking by words and meaning."""
