#!/usr/bin/env python3
"""Sets Search Workbench up in .venv, then starts it or tests it.

python3 bootstrap.py                 start the app
python3 bootstrap.py test [ARGS]     run the tests; ARGS go to pytest
python3 bootstrap.py COMMAND [ARGS]  the same as `workbench COMMAND ARGS`
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Search Workbench needs Python 3.11 or newer. Install one, and run this script with it.")

import hashlib
import importlib.util
import os
import shlex
import subprocess
import venv
from pathlib import Path

from workbench import system_libraries

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Debian and Ubuntu ship the part of Python that installs pip as a package of its own.
VENV_SUPPORT = system_libraries.Library("ensurepip", f"python3.{sys.version_info.minor}-venv", "python3", "python")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def install_system_packages(absent: list[system_libraries.Library]) -> bool:
    """As root, or with the user's leave. Otherwise it prints the line to run."""
    commands = system_libraries.install_commands(absent)
    say(f"This system lacks {', '.join(library.file for library in absent)}.\n{system_libraries.advice(absent)}")
    if not commands:
        return False
    if os.geteuid() != 0 and not (sys.stdin.isatty() and input("Run that now? [y/N] ").lower().startswith("y")):
        return False
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        # A package list that fails to update in part is no reason not to try the install.
        return [subprocess.call(command, stdout=sys.stderr, env=environment) for command in commands][-1] == 0
    except OSError as error:
        say(f"That could not be run ({error}).")
        return False


def install_python_packages(extra: str) -> None:
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() in (project + extra, project + "[dev]"):
        return
    say(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.")
    if not (PYTHON.exists() and stamp.exists()):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt", clear=True)
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extra}"]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            f"The install failed; pip's reason is above. Check the network, then try again.\n{shlex.join(command)}"
        )
    # pip compiles what it copies, but not a project that it links to, and the first launch would pay for that.
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "workbench", "sandbox_runner"], cwd=ROOT)
    stamp.write_text(project + extra)


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    needs_qt = testing or (not arguments and system_libraries.has_display())
    absent = system_libraries.missing([system_libraries.SECCOMP, *(system_libraries.QT if needs_qt else ())])
    if not PYTHON.exists() and importlib.util.find_spec("ensurepip") is None:
        absent.append(VENV_SUPPORT)
    if absent and not install_system_packages(absent):
        say("Install that, then run this command again.")
        return 1
    install_python_packages("[dev]" if testing else "")
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest", *arguments[1:]] if testing else ["workbench", *arguments])]
    if os.name == "posix":
        os.execv(PYTHON, [command[0], "-P", *command[1:]])
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
