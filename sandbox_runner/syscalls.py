"""The seccomp allow-list. The host compiles it once, so the child needs no third-party package."""

import errno
import functools
import tempfile

# Names that an architecture lacks (arm64 has no `open`) are skipped by libseccomp.
_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fsync fdatasync ftruncate
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise futex
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep select pselect6
    getpid gettid getuid geteuid getgid getegid getrandom uname sched_getaffinity sched_yield
    exit exit_group
""".split()  # noqa: SIM905

_FCNTL_COMMANDS = {"F_DUPFD": 0, "F_GETFD": 1, "F_SETFD": 2, "F_GETFL": 3, "F_DUPFD_CLOEXEC": 1030}
_IOCTL_REQUESTS = {"TCGETS": 0x5401, "FIONCLEX": 0x5450, "FIOCLEX": 0x5451}
_O_ACCMODE, _O_WRONLY, _O_RDWR, _O_TRUNC = 0o3, 0o1, 0o2, 0o1000


@functools.cache
def compiled_filter() -> bytes:
    """The BPF program. Any other call fails with EPERM, so that a refusal has a line and a message."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED:
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Linux truncates on O_RDONLY | O_TRUNC, which Landlock before version 3 takes for a read.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, _O_TRUNC, 0))
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, _O_ACCMODE, _O_WRONLY))
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, _O_ACCMODE, _O_RDWR))
    # F_SETOWN would let the child signal another process.
    for command in _FCNTL_COMMANDS.values():
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for request in _IOCTL_REQUESTS.values():
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    # Reading its own limits, never setting them.
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))

    with tempfile.TemporaryFile() as program:
        rules.export_bpf(program)
        program.seek(0)
        return program.read()
