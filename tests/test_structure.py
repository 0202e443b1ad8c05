import ast
from pathlib import Path

import docterm

# A part may import only those before it.
ORDER = [
    "runtime",
    "storage",
    "schema",
    "batches",
    "terms",
    "counts",
    "weights",
    "vectorize",
    "files",
    "inspection",
    "similarity",
    "model",
    "classifier",
    "discovery",
    "cluster",
    "evaluation",
    "estimators",
    "compat",
    "loading",
    "report",
    "jobs",
    "cli",
    "__main__",
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{start}{each.name}".split(".") for each in node.names)
            yield from (name[1] for name in names if name[0] == "docterm" and name[1:])


def test_imports_go_one_way():
    root, backwards = Path(docterm.__file__).parent, set()
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        if part != "__init__":
            later = ORDER[ORDER.index(part) + 1 :]
            backwards |= {(path.name, each) for each in imported_parts(path) if each in later}
    assert backwards == set()


def test_every_public_name_can_be_imported():
    assert [getattr(docterm, name).__name__ for name in docterm.__all__] == docterm.__all__
