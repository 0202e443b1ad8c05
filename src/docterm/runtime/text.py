"""Users' text, made safe to show in a terminal."""

import re

# Controls start escape sequences, direction overrides reorder the rest of the line, and lone
# surrogates cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line. White space becomes blanks, and anything a terminal would obey becomes �."""
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\n\r" else "\ufffd", str(text))
