"""When a host may be asked next."""

import time
from email.utils import mktime_tz, parsedate_tz

PUBLIC_DELAY = 0.5
MAX_RETRY_AFTER = 3600
# The server measures a gap with its own jitter, and must not find it short.
_MARGIN = 0.01
_FIRST_SLOWDOWN = 0.1
_MOST_WHEN_TOLD, _MOST_WHEN_FAILING = 10.0, 1.0


class Pace:
    """One host's pace, on the monotonic clock. The dispatcher's lock guards it."""

    def __init__(self, wait: float = 0, slowdown: float = 0) -> None:
        self.delay = 0.0
        self.slowdown = slowdown
        self.failures_in_a_row = self.failures_since_success = 0
        self._held_until = time.monotonic() + wait
        self._sent_at = self._slowed_at = float("-inf")
        self._error_share = 0.0

    @property
    def gap(self) -> float:
        return max(self.delay, self.slowdown)

    @property
    def next_at(self) -> float:
        if not self.gap:
            return self._held_until
        return max(self._held_until, self._sent_at + self.gap + _MARGIN)

    def sent(self) -> None:
        self._sent_at = time.monotonic()

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, time.monotonic() + seconds)

    def succeeded(self) -> None:
        self.failures_in_a_row = self.failures_since_success = 0
        self._error_share *= 0.9
        self.slowdown = self.slowdown * 0.8 if self.slowdown > _FIRST_SLOWDOWN / 5 else 0

    def failed(self, started: float, status: int | None) -> None:
        """A request that began at `started` got a 429, a 5xx, or no answer."""
        if status == 429:
            # The host is alive, and only wants a slower pace.
            self.failures_in_a_row = 0
        else:
            self.failures_in_a_row += 1
            self.failures_since_success += 1
        self._error_share = self._error_share * 0.9 + 0.1
        told = status in (429, 503)
        # Requests that were already under way say nothing about the new pace.
        if (told or self._error_share > 0.4) and started > self._slowed_at:
            doubled = max(_FIRST_SLOWDOWN, 2 * self.gap)
            self.slowdown = max(self.slowdown, min(doubled, _MOST_WHEN_TOLD if told else _MOST_WHEN_FAILING))
            self._slowed_at = time.monotonic()


def backoff(failures: int) -> float:
    return min(2.0 ** (failures - 1), 60)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for."""
    header = header.strip()
    try:
        when = parsedate_tz(header)
        seconds = mktime_tz(when) - time.time() if when else float(header)
    except (ValueError, OverflowError):
        return 0
    return min(seconds, MAX_RETRY_AFTER) if seconds > 0 else 0
