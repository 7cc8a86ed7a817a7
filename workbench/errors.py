"""Errors whose text is written for the user: it names the cause and the way out.

WorkbenchError
├── WrongCall        the request itself is at fault; commands exit with 2
├── ServiceError     a model or provider failed
└── ConsentNeeded    it can go ahead only on the user's word
"""


class WorkbenchError(Exception):
    pass


class WrongCall(WorkbenchError):
    pass


class ServiceError(WorkbenchError):
    """`lasting`: trying again would not help. `total`: every other call to the service would fail alike."""

    def __init__(self, message: str, *, lasting: bool = False, total: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting
        self.total = total


class ConsentNeeded(WorkbenchError):
    pass
