"""The growth stages of crops."""

from typing import Literal

Stage = Literal[
    "dormant", "empty", "planted", "emergence", "bud-break", "bloom", "fruit-set", "ripening", "harvest"
]
