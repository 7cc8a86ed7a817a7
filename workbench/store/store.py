"""The store's parts, over one database."""

from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from workbench.store.blobs import Blobs
from workbench.store.collections import Collections
from workbench.store.database import Database
from workbench.store.files import Files
from workbench.store.runs import Runs
from workbench.store.sessions import Sessions
from workbench.store.sweeping import Sweeper
from workbench.store.tables import settings
from workbench.store.texts import Texts


class Store:
    def __init__(self, home: Path) -> None:
        self.database = Database(home / "workbench.sqlite")
        self.blobs = Blobs(self.database)
        self.texts = Texts(self.blobs)
        self.sessions = Sessions(self.database)
        self.runs = Runs(self.database)
        self.collections = Collections(self.database)
        self.files = Files(self.database)
        self.sweeper = Sweeper(self.database)

    def settings(self) -> dict[str, Any]:
        with self.database.reading() as connection:
            return {row.name: row.value for row in connection.execute(select(settings))}

    def save_settings(self, values: dict[str, Any]) -> None:
        rows = [{"name": name, "value": value} for name, value in values.items()]
        with self.database.writing() as connection:
            connection.execute(insert(settings).prefix_with("OR REPLACE"), rows)
