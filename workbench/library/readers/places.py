"""Keeps the places of one file's entries apart."""

from array import array

_LONGEST = 300


class Places:
    """Holds hashes in a flat table: a set of a million ids takes 100 MB, and this takes 16."""

    def __init__(self) -> None:
        self._slots = array("q", bytes(8 * 64))
        self._taken = 0
        self._repeats: dict[str, int] = {}

    def claim(self, key: str) -> str:
        """The key itself the first time, then `key~2`, `key~3` and so on."""
        place = key = key[:_LONGEST]
        while not self._insert(hash(place) or 1):
            self._repeats[key] = self._repeats.get(key, 1) + 1
            place = f"{key}~{self._repeats[key]}"
        self._taken += 1
        if self._taken * 2 > len(self._slots):
            held, self._slots = self._slots, array("q", [0]) * (2 * len(self._slots))
            for code in filter(None, held):
                self._insert(code)
        return place

    def _insert(self, code: int) -> bool:
        slots = self._slots
        mask = len(slots) - 1
        index = code & mask
        while held := slots[index]:
            if held == code:
                return False
            index = (index + 1) & mask
        slots[index] = code
        return True
