"""The user's settings. The key is not among them: it lives in the keyring or the environment."""

import os

from msgspec import Struct

from workbench.models.endpoint import OPENAI_URL, Endpoint
from workbench.runtime.budget import Budget

OVERRIDES = {"endpoint": "OPENAI_BASE_URL", "model": "WORKBENCH_MODEL"}


class Settings(Struct, frozen=True):
    endpoint: str = ""
    model: str = ""
    time_limit: int = 60
    run_unconfined: bool = False
    budget: Budget = Budget()

    @property
    def url(self) -> str:
        return (os.environ.get(OVERRIDES["endpoint"]) or self.endpoint or OPENAI_URL).strip().rstrip("/")

    def chosen_model(self) -> Endpoint | None:
        """A key in the environment is not a choice: nothing is contacted until a model is named."""
        model = (os.environ.get(OVERRIDES["model"]) or self.model).strip()
        return Endpoint(self.url, model) if model else None
