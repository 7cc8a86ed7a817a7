"""The host's rules for finding a number or a date that the text writes another way."""

import datetime
import re
from collections.abc import Iterator
from decimal import Decimal

from workbench.evidence.page import Page
from workbench.evidence.run import Span

_SCALES = {"k": 3, "thousand": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12, "tn": 12}
_MONEY_SCALES = {"m": 6, "b": 9}  # Without a currency, "5 m" is a length.
_NUMBER = re.compile(
    r"(?<![\w.,])(?P<minus>(?<![\w)])-)?(?P<currency>[$€£¥] ?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(?![.,]?\d)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES | _MONEY_SCALES)})\b)?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
# 01/02/2024 is left out: it means different days in different countries.
_DATES = [
    re.compile(rf"\b{_MONTH} +{_DAY},? +(?P<year>\d{{4}})\b"),
    re.compile(rf"\b{_DAY}[ -]+(?:of )?{_MONTH},?[ -]+(?P<year>\d{{4}})\b"),
    re.compile(r"\b(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})(?!\d)"),
]


def find_number(page: Page, value: float, within: Span | None) -> list[Span]:
    wanted = Decimal(str(value))
    places = []
    for match in _NUMBER.finditer(page.folded):
        if within and not (within[0] <= match.start("digits") and match.end("digits") <= within[1]):
            continue
        scales = _SCALES | _MONEY_SCALES if match["currency"] else _SCALES
        number = Decimal(match["digits"].replace(",", "")) * (-1 if match["minus"] else 1)
        if number == wanted:
            places.append((match.start("minus" if match["minus"] else "digits"), match.end("digits")))
        elif match["scale"] in scales and number.scaleb(scales[match["scale"]]) == wanted:
            places.append(match.span())
    return places


def dates(folded: str, within: Span | None = None) -> Iterator[tuple[str, Span]]:
    """Each date that the text gives without doubt, in ISO form."""
    for pattern in _DATES:
        for match in pattern.finditer(folded, *(within or (0, len(folded)))):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"]) + 1
            try:
                yield datetime.date(int(match["year"]), month, int(match["day"])).isoformat(), match.span()
            except ValueError:
                continue


def find_date(page: Page, value: str, within: Span | None) -> list[Span]:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return []
    return [span for day, span in dates(page.folded, within) if day == value]
