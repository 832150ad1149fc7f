"""How an estimate is held against its reference."""

from dataclasses import dataclass

from sedlab.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Rule(Settings):
    segment: float = setting(1.0, "Length of a scoring segment, in seconds.", low=0.001, high=3600)
    collar: float = setting(0.2, "How far an onset may be off, in seconds.", low=0.0001, high=3600)
    offset_share: float = setting(
        0.2, "An offset may be off by the collar or this share of the event.", low=0, high=1
    )
    onset_only: bool = setting(False, "Ignore offsets in the event scores.")

    def __str__(self) -> str:
        offsets = "onset only" if self.onset_only else f"{self.offset_share:.0%} on offsets"
        return f"{self.segment:g} s segments; {self.collar:g} s collar, {offsets}"
