"""The list of targets."""

from typing import Any

from docterm.model.targets.label_set import LabelSet
from docterm.model.targets.one_class import OneClass
from docterm.model.targets.quantity import Quantity
from docterm.model.targets.target import ClassWeight, Target
from docterm.model.targets.two_classes import TwoClasses
from docterm.runtime.arrays import Array

# For each kind of model, the targets that its labels may call for. They read labels alike.
FAMILIES: dict[str, tuple[type[Target[Any]], ...]] = {
    "classes": (LabelSet, TwoClasses, OneClass),
    "number": (Quantity,),
}
TARGETS = {target.name: target for family in FAMILIES.values() for target in family}


def target_for(family: str, answers: Any, weights: Array, class_weight: ClassWeight) -> Target[Any]:
    """The family's last target is the one that is left if no other suits."""
    *special, general = FAMILIES[family]
    chosen = next((target for target in special if target.suits(answers)), general)
    return chosen.of(answers, weights, class_weight)
