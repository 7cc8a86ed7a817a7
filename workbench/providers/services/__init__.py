"""One file a search service, and what they share. All of it loads at start, so parsers are imported late."""
