"""Confines this process for good: resource limits, no capabilities, Landlock, then seccomp."""

import ctypes
import os
import resource
import signal
import struct
import sys
from collections.abc import Iterator

from sandbox_runner.messages import Lockdown

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 1, 22, 38, 2
_CAPABILITY_VERSION_3 = 0x20080522

# The same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_SCRATCH = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}


def lock_down(orders: Lockdown, seccomp_filter: bytes) -> dict[str, str]:
    """Returns the layers that could not be set, each with its cause."""
    missing = {}
    try:
        _limit_resources(orders)
    except (OSError, ValueError) as error:
        missing["resource limits"] = str(error)
    if sys.platform != "linux":
        return missing | dict.fromkeys(("Landlock", "seccomp"), "only Linux has it")

    _checked(_libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != orders["host_pid"]:
        os._exit(0)  # The host died before the signal was set.
    _checked(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _checked(_libc.capset, struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    try:
        _restrict_files()
    except OSError as error:
        missing["Landlock"] = f"the kernel does not offer it ({error.strerror}); it needs Linux 5.13 or newer"
    if orders["seccomp_error"]:
        missing["seccomp"] = orders["seccomp_error"]
    else:
        try:
            _restrict_syscalls(seccomp_filter)
        except OSError as error:
            missing["seccomp"] = f"the kernel refused the filter ({error.strerror})"
    return missing


def _checked(function: "ctypes._NamedFuncPointer", *arguments: int | bytes | None) -> int:
    # Variadic functions read whole registers, so integers go as longs.
    result = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _limit_resources(orders: Lockdown) -> None:
    # SIGXCPU at the soft limit lets the pipeline's line be named; the hard limit ends one that ignores it.
    for limit, soft, hard in (
        (resource.RLIMIT_CPU, orders["cpu_seconds"], orders["cpu_seconds"] + 2),
        (resource.RLIMIT_FSIZE, orders["file_bytes"], orders["file_bytes"]),
        (resource.RLIMIT_NOFILE, 128, 128),
        (resource.RLIMIT_CORE, 0, 0),
        (resource.RLIMIT_AS, orders["memory_bytes"], orders["memory_bytes"]),
    ):
        ceiling = resource.getrlimit(limit)[1]
        if ceiling != resource.RLIM_INFINITY:
            soft, hard = min(soft, ceiling), min(hard, ceiling)
        resource.setrlimit(limit, (soft, hard))


def _reachable_paths() -> Iterator[tuple[str, int]]:
    yield ".", _SCRATCH
    for folder in filter(os.path.isdir, sys.path):
        yield folder, _READ_DIR
        for entry in os.scandir(folder):
            if entry.name not in ("site-packages", "dist-packages"):
                yield entry.path, _READ_FILE
    with open("/proc/self/maps") as maps:
        library_folders = {os.path.dirname(line.split(None, 5)[-1].strip()) for line in maps if ".so" in line}
    for folder in {*library_folders, os.path.join(sys.base_prefix, "lib")}:
        if folder.startswith(("/lib", "/usr/lib")):
            yield folder, _READ_FILE
        elif os.path.isdir(folder):
            # A Python under someone's home shares this folder with other things.
            yield from ((entry.path, _READ_FILE) for entry in os.scandir(folder) if ".so" in entry.name)
    yield "/etc/ld.so.cache", _READ_FILE
    yield "/usr/share/zoneinfo", _READ
    yield os.path.join(sys.base_prefix, "share", "zoneinfo"), _READ


def _restrict_files() -> None:
    version = _checked(_libc.syscall, _CREATE_RULESET, None, 0, 1)
    handled = (1 << _RIGHTS_BY_VERSION.get(version, 16)) - 1
    ruleset = _checked(_libc.syscall, _CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    try:
        for path, rights in _reachable_paths():
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue
            _checked(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, target), 0)
            os.close(target)
        _checked(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _restrict_syscalls(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    _checked(_libc.prctl, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0)
