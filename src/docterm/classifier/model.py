"""Named by pickles of format 1."""

from docterm.storage.model_file import State
from docterm.vectorize.saving import vectorizer_to_state


class TextModel:
    def to_state(self) -> State:
        """As a file of format 1 has it."""
        fields = vars(self)
        blocks = [vectorizer_to_state(block) for block in fields["features"].blocks]
        own = {"blocks": blocks, "classes": fields["classes"].tolist()}
        return {**fields, **vars(fields["calibration"]), **own}
