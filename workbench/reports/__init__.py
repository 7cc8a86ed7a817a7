"""A run for people and programs outside the app: one file a format."""
