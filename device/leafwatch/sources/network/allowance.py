"""A token bucket."""


class Allowance:
    """So many at once, and then one every so many seconds."""

    def __init__(self, at_once: int, every_s: float) -> None:
        self._burst_s = (at_once - 1) * every_s
        self._every_s = every_s
        self._full_at_s = -float("inf")

    def wait_s(self, steady_s: float) -> float:
        return max(0, self._full_at_s - self._burst_s - steady_s)

    def take(self, steady_s: float) -> bool:
        if self.wait_s(steady_s):
            return False
        self._full_at_s = max(self._full_at_s, steady_s) + self._every_s
        return True
