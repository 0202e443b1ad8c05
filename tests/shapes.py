"""Made-up data of many shapes. Each function takes a generator, and gives rows and labels."""

import numpy as np

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
NAMES = list(
    dict.fromkeys("".join(w) for w in np.random.default_rng(0).choice(_SYLLABLES, (9000, 4)))
)
CODES = ["4012", "4013", "5001", "5002", "7731", "9004"]


def merchants(random, rows=10_000, shares=(1 / 6,) * 6, names=2000):
    """A name always has one label, which its spelling does not tell. A few names are common."""
    chances = np.arange(1, names + 1) ** -0.6
    drawn = random.choice(names, rows, p=chances / chances.sum())
    labels = np.random.default_rng(names).choice(len(shares), names, p=shares)
    return [f"CARD PAYMENT {NAMES[name].upper()} LTD" for name in drawn], labels[drawn]


def coded(random, rows=600, sentence="the payment failed with error {} please try again"):
    labels = random.permutation(rows) % len(CODES)
    return [sentence.format(CODES[label]) for label in labels], labels


def topical(random, rows=600, shares=(1 / 3,) * 3, signal=0.25, words=10):
    labels = random.choice(len(shares), rows, p=shares)
    ranks = random.zipf(1.3, (rows, words)) % 200
    own = (labels[:, None] + 1) * (random.random((rows, words)) < signal)
    return [" ".join(NAMES[2500 + w] for w in row) for row in 200 * own + ranks], labels


def prices(random, rows=400):
    """From under one to over a thousand, by the item."""
    items = random.integers(10, size=rows)
    others = random.integers(100, 5000, (rows, 2))
    texts = [f"{NAMES[a]} {NAMES[i]} {NAMES[b]}" for i, (a, b) in zip(items, others, strict=True)]
    return texts, np.round(2.2**items * random.lognormal(0, 0.3, rows), 2)
