"""A user's `token_pattern`, run by Python's `re`."""

import re
from contextlib import suppress

_UNICODE_ONLY_SPACES = "\x1c\x1d\x1e\x1f"  # ASCII, but `\s` matches them only in Unicode mode
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]*i")


class PatternTokenizer:
    """On ASCII text, `re` finds the same tokens a third sooner in its ASCII mode."""

    def __init__(self, pattern: str) -> None:
        self._for_any = self._for_ascii = re.compile(pattern)
        # Ignoring case, a Kelvin sign in the pattern matches "k" only in Unicode mode.
        if isinstance(pattern, str) and not _IGNORES_CASE.search(pattern):
            with suppress(ValueError, re.error):  # it asks for Unicode mode in some other way
                self._for_ascii = re.compile(pattern.removeprefix("(?u)"), re.ASCII)

    def __call__(self, text: str) -> list[str]:
        is_plain = text.isascii() and not any(map(text.__contains__, _UNICODE_ONLY_SPACES))
        return (self._for_ascii if is_plain else self._for_any).findall(text)
