"""The system libraries that Qt and the sandbox load, and how to install them.

The standard library only: `bootstrap.py` uses this before anything is installed.
"""

import ctypes
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Library(NamedTuple):
    file: str
    apt: str
    dnf: str
    pacman: str


SECCOMP = Library("libseccomp.so.2", "libseccomp2", "libseccomp", "libseccomp")
QT_WITHOUT_X11 = (
    Library("libEGL.so.1", "libegl1", "libglvnd-egl", "libglvnd"),
    Library("libGL.so.1", "libgl1", "libglvnd-glx", "libglvnd"),
    Library("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    Library("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    Library("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    Library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon", "libxkbcommon"),
)
QT = (
    *QT_WITHOUT_X11,
    Library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    Library("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb", "libx11"),
    Library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    Library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    Library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image", "xcb-util-image"),
    Library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    Library("libxcb-randr.so.0", "libxcb-randr0", "libxcb", "libxcb"),
    Library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    Library("libxcb-shape.so.0", "libxcb-shape0", "libxcb", "libxcb"),
    Library("libxcb-sync.so.1", "libxcb-sync1", "libxcb", "libxcb"),
    Library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb", "libxcb"),
)

_INSTALLERS = {
    "apt": ["apt-get", "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "pacman": ["pacman", "-S", "--needed", "--noconfirm"],
}


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def missing(libraries: Sequence[Library]) -> list[Library]:
    def loads(library: Library) -> bool:
        try:
            ctypes.CDLL(library.file)
        except OSError:
            return False
        return True

    return [library for library in libraries if sys.platform == "linux" and not loads(library)]


def install_commands(libraries: Sequence[Library]) -> list[list[str]]:
    """Empty when the system has no package manager that we know."""
    sudo = [] if os.name != "posix" or os.geteuid() == 0 else ["sudo"]
    for name, command in _INSTALLERS.items():
        if shutil.which(command[0]):
            install = [*sudo, *command, *dict.fromkeys(getattr(library, name) for library in libraries)]
            return [[*sudo, "apt-get", "update"], install] if name == "apt" else [install]
    return []


def advice(libraries: Sequence[Library]) -> str:
    if commands := install_commands(libraries):
        return f"Install with: {' && '.join(map(shlex.join, commands))}"
    return f"Install the system packages that provide {', '.join(library.file for library in libraries)}."
