"""The `workbench` command."""

import sys

from workbench.system_libraries import has_display


def main() -> None:
    # The window does not wait for the command line's libraries to load.
    if len(sys.argv) == 1 and has_display():
        from workbench.ui.launch import launch

        sys.exit(launch())
    from workbench.cli import app

    app(prog_name="workbench")


if __name__ == "__main__":
    main()
