"""Rain from a gauge's running total, which may reset, roll over or glitch.

One reading cannot tell a reset from a glitch, so the total before a break is kept until the next tells.
"""

import math
from collections.abc import Mapping

from leafwatch.sources.sensor import Remembered

# A total that comes back later than this has been reached anew, by real rain.
_LONGEST_GLITCH_S = 3600
# Rain gathered over a longer silence cannot be placed in time.
LONGEST_RAIN_GAP_S = 3 * 3600


def heaviest_rain_mm(seconds: float) -> float:
    """More than a cloudburst gives: 20 mm in a minute, 52 in ten, 121 in an hour."""
    return 5 + 15 * math.sqrt(max(seconds, 60) / 60)


class RainCounter(Remembered):
    total: float | None = None
    before_break: float | None = None
    since_break_s: float = 0
    # Rain that fell around the break, if it proves to be a reset or a rollover.
    unconfirmed_mm: float = 0

    def advance(self, total: float, seconds: float, wraps_at: float | None = None) -> float | None:
        """The rain in the `seconds` since the last total; None if that cannot be known."""
        last, self.total = self.total, total
        if last is None:
            return None
        if self.before_break is not None:
            self.since_break_s += seconds
            if 0 <= total - self.before_break <= heaviest_rain_mm(self.since_break_s):
                return self._settle(total - self.before_break)
            # Zero is what a failing gauge sends, and it may send it many times over.
            if total == last == 0 and self.since_break_s < _LONGEST_GLITCH_S:
                return 0.0
        if 0 <= total - last <= heaviest_rain_mm(seconds):
            return self._settle(total - last + self.unconfirmed_mm)
        if self.before_break is None:
            self.before_break, self.since_break_s = last, seconds
        self.unconfirmed_mm = _rain_across(last, total, wraps_at, heaviest_rain_mm(seconds))
        return 0.0 if total < last else None

    def _settle(self, rain_mm: float) -> float:
        self.before_break, self.since_break_s, self.unconfirmed_mm = None, 0, 0
        return rain_mm


class Gauge(Remembered):
    counter: RainCounter = RainCounter()
    timestamp: float | None = None
    # Rain that another gauge has already given, and that this one may still show.
    behind_mm: float = 0


class Gauges(Remembered):
    """A station's gauges, any of which may be idle or lag. A spell of rain counts as the fullest has it."""

    each: dict[int, Gauge] = {}
    rained_timestamp: float = 0

    def merge(self, gains_mm: Mapping[int, float | None], now: float) -> float | None:
        """The new rain. A gain of None is that of a gauge which starts counting from here."""
        if now - self.rained_timestamp > LONGEST_RAIN_GAP_S:
            for gauge in self.each.values():
                gauge.behind_mm = 0
        if any(gains_mm.values()):
            self.rained_timestamp = now
        leads_mm = [gain - self.each[key].behind_mm for key, gain in gains_mm.items() if gain is not None]
        rain_mm = max([0.0, *leads_mm])
        for key, gauge in self.each.items():
            gain = gains_mm.get(key, 0)
            gauge.behind_mm = 0 if gain is None else gauge.behind_mm + rain_mm - gain
        return rain_mm if leads_mm else None


def _rain_across(last: float, total: float, wraps_at: float | None, heaviest_mm: float) -> float:
    if wraps_at is not None and 0 <= total + wraps_at - last <= heaviest_mm:
        return total + wraps_at - last
    # A small step down is a correction or evaporation, not a reset followed by that much rain.
    return total if 0 <= total <= min(last / 2, heaviest_mm) else 0
