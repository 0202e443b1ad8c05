"""Which characters between words change what a text says.

Any character does, unless it is listed here, so that a doubt keeps two texts apart. The lists are
written out because fingerprints must not depend on a machine's Unicode version.
"""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, mix, unsigned
from docterm.runtime.jit import inline
from docterm.terms.utf8 import decode

_SIGN, _BLANK, _PUNCTUATION, _QUOTE, _HYPHEN, _PREFIX = range(6)
_LISTED = {
    _BLANK: "".join(map(chr, range(0x21))) + "\x85\u1680\u2028\u2029",
    _PUNCTUATION: ",?¿¡—·‘‚„«»‹›、。「」『』《》・،؛؟۔।॥։።፣။၊។",
    _QUOTE: "'\"“”",  # after a digit: feet and inches
    _HYPHEN: "-‐–",  # a minus, unless it joins two words
    _PREFIX: ".!:;",  # as in .5, != and :)
}
ROLES = np.full(max(map(ord, "".join(_LISTED.values()))) + 2, _SIGN, np.uint8)
for _role, _characters in _LISTED.items():
    ROLES[list(map(ord, _characters))] = _role


@inline
def hash_of_signs(
    text: Array, start: int, end: int, roles: Array, follows_word: bool, precedes_word: bool
) -> int:
    """The signs in a gap between folded words, or zero. With no word around, all marks count."""
    hashed, at, before = unsigned(0), start, _BLANK
    while at < end:
        point, after = decode(text, at, end)
        role = _role_of(point, roles)
        touches_last, touches_next = follows_word and at == start, precedes_word and after == end
        if role == _BLANK or not (follows_word or precedes_word):
            counts = role != _BLANK
        elif role == _QUOTE:
            counts = touches_last and is_digit(text[at - 1])
        elif role == _HYPHEN:
            counts = not (touches_last and touches_next) or is_digit(text[after])
        elif role == _PREFIX and after < end:
            following = _role_of(decode(text, after, end)[0], roles)
            counts = (following == _SIGN) | (following == _HYPHEN)
        elif role == _PREFIX:
            counts = touches_next and not touches_last and before != _PREFIX
        else:
            counts = role == _SIGN
        if counts:
            hashed = mix(hashed ^ unsigned(point), MULTIPLIER)
        at, before = after, role
    return hashed  # type: ignore[no-any-return]


@inline
def is_digit(byte: int) -> bool:
    return (byte >= 0x30) & (byte <= 0x39)


@inline
def _role_of(point: int, roles: Array) -> int:
    return int(roles[unsigned(min(point, len(roles) - 1))])
