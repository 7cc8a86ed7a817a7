"""What one run may use."""

from dataclasses import dataclass

from workbench.errors import WorkbenchError


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: int = 60  # Of the pipeline's own time. Waiting for a search, a page or a model does not count.
    memory_bytes: int = 2 * 2**30
    file_bytes: int = 100 * 2**20
    all_files_bytes: int = 250 * 2**20
    files: int = 1000
    output_characters: int = 8 * 2**20
    sdk_calls: int = 200_000
    items_handled: int = 20_000_000
    new_model_calls: int = 2_000


class LimitReached(WorkbenchError):
    """Ends the run. Unlike other errors, the pipeline cannot catch it."""


class BudgetSpent(LimitReached):
    def __init__(self, limit: str) -> None:
        super().__init__(
            f"The budget of {limit} ran out. All that was paid for is stored: raise the limit and run again in this "
            "session to go on from here."
        )
