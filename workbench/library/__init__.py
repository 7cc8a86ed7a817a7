"""The user's own documents: readers, the word index, and ranking by words."""
