"""Days as services write them, and ranges as they take them."""

import contextlib
import datetime
import email.utils
import re

from workbench.providers.service import Search

# For a service that takes a range only with both ends. Today's date would make another request of it each day.
FAR_PAST, FAR_FUTURE = "1970-01-01", "2099-12-31"


def day(written: object) -> str | None:
    """From ISO 8601 or RFC 2822."""
    if not isinstance(written, str):
        return None
    with contextlib.suppress(ValueError, OverflowError):
        if iso := re.match(r"\d{4}-\d\d-\d\d", written.strip()):
            return datetime.date.fromisoformat(iso[0]).isoformat()
        return email.utils.parsedate_to_datetime(written).date().isoformat()
    return None


def shifted(iso: str, days: int) -> str:
    number = datetime.date.fromisoformat(iso).toordinal() + days
    return datetime.date.fromordinal(min(max(number, 1), datetime.date.max.toordinal())).isoformat()


def last_day(search: Search) -> str | None:
    """`before` leaves its day out, and services' end dates take theirs in."""
    return shifted(search.before, -1) if search.before else None


def both_ends(search: Search, earliest: str = FAR_PAST) -> tuple[str, str] | None:
    """The first and the last day. None for a search with no dates."""
    if not (search.after or search.before):
        return None
    last = last_day(search) or max(FAR_FUTURE, search.after or "")
    return search.after or min(earliest, last), last
