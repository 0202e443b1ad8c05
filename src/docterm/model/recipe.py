"""What to train: the user's choices, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from docterm.model.blocks.pretrained import Encoder
from docterm.model.targets.kinds import FAMILIES
from docterm.model.targets.target import Preferences, Target
from docterm.runtime.checks import check_choice, check_count, check_number
from docterm.runtime.threads import thread_count
from docterm.vectorize.settings import Settings


@dataclass(frozen=True)
class Recipe:
    kind: str = "classes"
    vectorizers: Sequence[Settings] = ()
    C: float = 1.0
    class_weight: str | Mapping[Any, float] | None = None
    threshold: float | None = None
    encoder: Encoder | None = None
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, FAMILIES)
        check_number("C", self.C, 1e-6, 1e6)
        check_count("seed", self.seed, 0)
        thread_count(self.n_jobs)
        if not isinstance(self.class_weight, Mapping | None) and self.class_weight != "balanced":
            raise ValueError("class_weight must be None, 'balanced', or a dict of class to weight.")
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1)
            if self.threshold in (0, 1):
                raise ValueError(
                    f"threshold={self.threshold} would give every text the same class. "
                    "Use a probability between 0 and 1."
                )

    @property
    def reader(self) -> type[Target]:
        """A target that reads labels as this kind of model takes them."""
        return FAMILIES[self.kind][0]

    @property
    def preferences(self) -> Preferences:
        threshold = None if self.threshold is None else float(self.threshold)
        return Preferences(self.class_weight, threshold)
