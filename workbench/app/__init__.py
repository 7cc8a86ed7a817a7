"""Sessions, runs and settings: what the window and the command line share."""
