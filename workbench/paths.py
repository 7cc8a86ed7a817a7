"""Where the user's data and the app's own resources are."""

import os
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("WORKBENCH_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("search-workbench", appauthor=False)


def resource(name: str) -> Path:
    package = Path(__file__).parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name
