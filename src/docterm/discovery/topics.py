"""Sort texts that have no labels into topics, and describe each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from docterm.batches.containers import as_list, take_rows
from docterm.discovery.clustering import MOST_TOPICS, cluster, sums_by
from docterm.discovery.dense import unit_rows
from docterm.discovery.distinctive import GroupedTerms
from docterm.discovery.embedding import TopicFeatures, by_terms, embed
from docterm.discovery.texts import text_column
from docterm.inspection.notebook import html_table
from docterm.runtime.arrays import Array, Csr
from docterm.runtime.checks import check_count
from docterm.runtime.listener import counted
from docterm.runtime.text import printable
from docterm.similarity.fingerprints import fingerprints
from docterm.similarity.joining import first_equals, leading, members_of, numbered
from docterm.similarity.repeats import different_texts

_TERMS, _EXAMPLES, _TERMS_IN_A_NAME = 8, 5, 3
_SPARE_TERMS, _EXAMPLES_READ = 6, 40
_WORDS_WORTH_PRUNING = 200_000
_SHORTEST_STEM, _ENDING, _SMALL_NUMBER = 4, 3, 2  # in characters
# Topics are named from this many characters in all, and from the opening of a long text.
_NAMING_CHARACTERS, _OPENING, _FEWEST_NAMING = 6_000_000, 2_000, 30
_NO_TOPIC = -1
# Topics are learned from this many texts, since neighbours take more than linear time.
_MOST_LEARNED = 20_000
_LEAST_FIT = 0.5  # of a text that repeats, as a share of the mean in its topic


@dataclass(frozen=True, eq=False, repr=False)
class Topics:
    """The result of `topics`.

    Attributes
    ----------
    topic
        Each text's topic. The largest is 0, and -1 means none.
    table
        An Arrow table of each `topic`, its `size` in texts, its distinctive `terms` and its most
        typical texts as `examples`.
    """

    topic: Array
    table: pa.Table

    @property
    def names(self) -> list[str]:
        """A distinct name for each topic, such as `3_card_arrived_waiting`."""
        return [
            "_".join([str(topic), *" ".join(terms[:_TERMS_IN_A_NAME]).replace(",", "").split()])
            for topic, terms in enumerate(self.table["terms"].to_pylist())
        ]

    def __repr__(self) -> str:
        lines = (
            f"{row['topic']:>4} {row['size']:>9,}  {printable(', '.join(row['terms']))}"
            for row in self.table.to_pylist()
        )
        return "\n".join([self.headline(), *lines])

    def _repr_html_(self) -> str:
        rows = [
            (row["topic"], row["size"], ", ".join(row["terms"]), row["examples"][0])
            for row in self.table.to_pylist()
        ]
        return html_table(["topic", "size", "terms", "a typical text"], rows, self.headline())

    def headline(self) -> str:
        """How many topics and texts there are."""
        headline = f"{counted(len(self.table), 'topic')} in {counted(len(self.topic), 'text')}"
        unsorted = np.count_nonzero(self.topic == _NO_TOPIC)
        return f"{headline}; {unsorted:,} in none" if unsorted else headline


def topics(texts: Any, k: int | None = None, seed: int = 0, n_jobs: int | None = None) -> Topics:
    """Sort texts into topics, in any language, with no labels and no pretrained model.

    Parameters
    ----------
    texts
        A list, column or iterable of strings. Copies get one topic, and count once in finding it.
        A text gets none if it is empty, has no word like another text's, or repeats and fits no
        topic.
    k
        The number of topics, up to 1,000. There are fewer only if fewer texts can be told apart.
        `None` chooses up to 100 from the data.
    seed
        The same seed gives the same topics.
    n_jobs
        The number of threads. `None` uses every core.
    """
    if k is not None:
        check_count("k", k, 1, MOST_TOPICS)
    check_count("seed", seed, 0)
    texts = text_column(texts)
    if k is not None and k > len(texts):
        raise ValueError(f"k={k} is more than the {counted(len(texts), 'text')}. Lower k.")
    leaders = first_equals(fingerprints(texts, n_jobs))
    rows, copy_of = np.flatnonzero(leading(leaders)), numbered(leaders)
    with threadpool_limits(1, "blas"):  # idle BLAS threads spin, and would starve the kernels'
        found, typicality = _assign(texts, rows, np.bincount(copy_of), k, seed, n_jobs)
    sizes = np.bincount(found[copy_of] + 1, minlength=1)[1:]
    by_size = np.argsort(-sizes, kind="stable")
    found = np.append(np.argsort(by_size), _NO_TOPIC)[found]
    order = np.lexsort((-typicality, found))
    members = np.split(rows[order], np.searchsorted(found[order], np.arange(len(sizes))))[1:]
    lists, terms = pa.list_(pa.large_string()), _terms(texts, members, n_jobs)
    examples = [_examples(texts, *own) for own in zip(members, terms, strict=True)]
    table = {
        "topic": np.arange(len(sizes)),
        "size": sizes[by_size],
        "terms": pa.array(terms, lists),
        "examples": pa.array(examples, lists),
    }
    return Topics(found[copy_of], pa.table(table))


def _terms(texts: Any, members: list[Array], n_jobs: int | None) -> list[list[str]]:
    """Each topic's phrases, from an even sample of its texts."""
    if not members:
        return []
    total = sum(map(len, members))
    samples = [_sample(texts, own, _NAMING_CHARACTERS * len(own) // total) for own in members]
    groups = np.arange(len(samples)).repeat([len(sample) for sample in samples])
    sampled = [text for sample in samples for text in sample]
    prunes = sum(text.count(" ") for text in sampled) > _WORDS_WORTH_PRUNING
    terms = GroupedTerms(sampled, groups, n_jobs, exact=False, prunes=prunes)
    found = terms.phrases(_TERMS + _SPARE_TERMS)
    return [_varied([phrase.text for phrase in own])[:_TERMS] for own in found]


def _varied(phrases: list[str]) -> list[str]:
    """Without small numbers, and without "cards" after "card"."""
    kept: list[str] = []
    for phrase in phrases:
        is_repeat = any(_is_form_of(phrase, word) for other in kept for word in other.split())
        if not is_repeat and not (phrase.isdigit() and len(phrase) <= _SMALL_NUMBER):
            kept.append(phrase)
    return kept


def _is_form_of(word: str, other: str) -> bool:
    stem = max(_SHORTEST_STEM, len(word) - _ENDING, len(other) - _ENDING)
    return word[:stem].lower() == other[:stem].lower()


def _sample(texts: Any, rows: Array, characters: int) -> list[str]:
    def evenly(count: int) -> list[str]:
        taken = take_rows(texts, rows[:: max(len(rows) // count, 1)])
        return [text.lstrip()[:_OPENING] for text in as_list(taken)]

    few = evenly(_FEWEST_NAMING)
    return evenly(max(characters * len(few) // (sum(map(len, few)) + 1), _FEWEST_NAMING))


def _examples(texts: Any, rows: Array, terms: list[str]) -> list[str]:
    """Of the first `rows`, those with most of the terms that are no near-copies of each other."""
    typical = as_list(take_rows(texts, rows[:_EXAMPLES_READ]))
    typical.sort(key=lambda text: -sum(term in text[:_OPENING] for term in terms))
    firsts = np.unique(different_texts(typical, 1), return_index=True)[1]
    # Arrow cannot hold a lone surrogate.
    return [typical[at].encode(errors="replace").decode() for at in firsts[:_EXAMPLES].tolist()]


def _assign(
    texts: Any, rows: Array, copies: Array, k: int | None, seed: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """A topic for each text in `rows`, which stands for a number of `copies`.

    Also its cosine with the topic's centre, which is zero if it was not sampled.
    """
    random = np.random.default_rng(seed)
    found, typicality = np.full(len(rows), _NO_TOPIC), np.zeros(len(rows), np.float32)
    # A text is as likely to be sampled as if each of its copies were drawn.
    order = np.argsort(random.exponential(size=len(rows)) / copies)
    sample, rest = np.sort(order[:_MOST_LEARNED]), np.sort(order[_MOST_LEARNED:])
    fitted = TopicFeatures.fit_transform(take_rows(texts, rows[sample]), copies[sample] > 1, n_jobs)
    if fitted is None:
        return found, typicality
    features, matrix = fitted
    (terms, vectors), has_terms = embed(matrix, random, n_jobs), np.diff(matrix.indptr) > 0
    vectors, learned = vectors[has_terms], sample[has_terms]
    topics = cluster(vectors, k, random)
    centres = unit_rows(sums_by(topics, vectors))
    typicality[learned] = np.einsum("ij,ij->i", vectors, centres[topics])
    # Copies count once, so they win no centre, and would swamp a topic that they do not fit.
    is_stray = copies[learned] > 1
    if is_stray.any():
        is_stray &= _shares_few_terms(matrix.to_scipy()[has_terms], topics)
    found[learned] = np.where(is_stray, _NO_TOPIC, topics)
    if len(rest):
        centres = unit_rows(sums_by(topics, by_terms(matrix, terms, n_jobs)[has_terms]))
    for start in range(0, len(rest), _MOST_LEARNED):
        part = rest[start : start + _MOST_LEARNED]
        matrix = features.transform(take_rows(texts, rows[part]))
        nearest = (by_terms(matrix, terms, n_jobs) @ centres.T).argmax(axis=1)
        found[part] = np.where(np.diff(matrix.indptr) > 0, nearest, _NO_TOPIC)
    return found, typicality


def _shares_few_terms(rows: Csr, topics: Array) -> Array:
    """With the other texts of its topic. Vectors would not tell, being those of its neighbours."""
    sums = (members_of(topics) @ rows).tocsr()
    texts = np.arange(len(topics)).repeat(np.diff(rows.indptr))
    others = np.asarray(sums[topics[texts], rows.indices]).ravel() - rows.data
    shared = np.bincount(texts, rows.data * others, len(topics))
    usual = np.bincount(topics, shared) / np.bincount(topics)
    return np.asarray(shared < _LEAST_FIT * usual[topics])
