"""What to train: the user's choices, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from docterm.model.blocks.pretrained import Encoder
from docterm.model.targets.kinds import FAMILIES, target_for
from docterm.model.targets.target import Target
from docterm.model.targets.two_classes import check_threshold
from docterm.runtime.arrays import Array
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
    pos_label: Any = None
    encoder: Encoder | None = None
    seed: int = 0
    n_jobs: int | None = None
    kinds: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, FAMILIES)
        check_number("C", self.C, 1e-6, 1e6)
        check_count("seed", self.seed, 0)
        thread_count(self.n_jobs)
        if not isinstance(self.class_weight, Mapping | None) and self.class_weight != "balanced":
            raise ValueError("class_weight must be None, 'balanced', or a dict of class to weight.")
        check_threshold(self.threshold)
        if not isinstance(self.kinds, Mapping | None):
            raise TypeError("kinds must be a dict from a column to its kind, or None.")

    @property
    def reader(self) -> type[Target[Any]]:
        """A target that reads labels as this kind of model takes them."""
        return FAMILIES[self.kind][0]

    @property
    def runs_users_code(self) -> bool:
        """Which may not be safe on two threads, so its columns are read one at a time."""
        return bool(self.vectorizers or self.encoder)

    def target(self, answers: Any, weights: Array) -> Target[Any]:
        target = target_for(self.kind, answers, weights, self.class_weight)
        return target.with_threshold(self.threshold, self.pos_label)[0]
