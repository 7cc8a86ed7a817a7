"""SQLite: everything that the user has, in one file."""
