"""Search Workbench: search as code, with the checking made visible."""
