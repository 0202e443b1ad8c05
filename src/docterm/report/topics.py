"""Render the page of topics: like the classifier's, one file with no script and no request."""

from docterm import __version__
from docterm.discovery.topics import Topics
from docterm.report.page import environment
from docterm.storage.atomic import PathLike, atomic_write


def write_topics_report(path: PathLike, topics: Topics, title: str = "") -> None:
    """Write a self-contained HTML page of each topic's size, phrases and typical texts.

    Parameters
    ----------
    path
        Where to write it. A failure leaves an older file there whole.
    topics
        The result of `docterm.topics`.
    title
        The page's heading.
    """
    page = render_topics_report(topics, title)
    with atomic_write(path) as file:
        file.write(page.encode())


def render_topics_report(topics: Topics, title: str = "") -> str:
    if not isinstance(topics, Topics):
        raise TypeError(
            f"This report needs the result of docterm.topics, not a {type(topics).__name__}."
        )
    described = zip(topics.names, topics.table.to_pylist(), strict=True)
    template = environment().get_template("topics.html")
    return template.render(
        title=str(title),
        topics=[{"name": name, **row} for name, row in described],
        rows=len(topics.topic),
        unassigned=int((topics.topic < 0).sum()),
        version=__version__,
    )
