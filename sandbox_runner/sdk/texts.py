"""Page texts, brought over only when read, in read-ahead batches, and kept in a bounded cache."""

from collections import OrderedDict

from sandbox_runner.messages import ReadTexts
from sandbox_runner.sdk.link import link

_CACHE_CHARACTERS = 48 * 2**20
_FIRST_BATCH, _LARGEST_BATCH = 8, 1024


class Texts:
    def __init__(self) -> None:
        self._cache: OrderedDict[int, str] = OrderedDict()
        self._characters = 0
        self._expected: list[int] = []
        self._positions: dict[int, int] | None = None
        self._batch_size = _FIRST_BATCH

    def expect(self, handles: list[int]) -> None:
        """Names the order in which texts are likely to be read next."""
        if handles is not self._expected:
            self._expected, self._positions, self._batch_size = handles, None, _FIRST_BATCH

    def get(self, handle: int) -> str:
        if handle not in self._cache:
            self._load(handle)
        return self._cache[handle]

    def _load(self, handle: int) -> None:
        while self._characters > _CACHE_CHARACTERS:
            self._characters -= len(self._cache.popitem(last=False)[1])
        if self._positions is None:
            self._positions = {expected: position for position, expected in enumerate(self._expected)}
        start = self._positions.get(handle, len(self._expected))
        ahead = (h for h in self._expected[start : start + self._batch_size] if h not in self._cache)
        wanted = list(dict.fromkeys([handle, *ahead]))
        self._batch_size = min(self._batch_size * 4, _LARGEST_BATCH)
        lengths, raw = link.ask_for_bytes(ReadTexts(wanted))
        rest = memoryview(raw)
        for received, length in zip(wanted, lengths, strict=False):
            self._cache[received] = text = str(rest[:length], "utf-8")
            self._characters += len(text)
            rest = rest[length:]


texts = Texts()
