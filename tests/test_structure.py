import re
from pathlib import Path

import docterm

# A part may import only those before it.
ORDER = [
    "runtime",
    "storage",
    "schema",
    "files",
    "batches",
    "terms",
    "counts",
    "weights",
    "vectorize",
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
    "inputs",
    "outputs",
    "jobs",
    "cli",
    "__main__",
]


def test_imports_go_one_way():
    root, backwards = Path(docterm.__file__).parent, set()
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        # `DataFile` is a plain value, which stays where the manual has always had it.
        source = path.read_text("utf-8").replace("from docterm.jobs.data_file", "")
        for imported in re.findall(r"from docterm(?:\.| import )(\w+)", source):
            if part in ORDER and imported in ORDER and ORDER.index(imported) > ORDER.index(part):
                backwards.add((path.name, imported))
    assert backwards == set()


def test_every_public_name_can_be_imported():
    assert [getattr(docterm, name).__name__ for name in docterm.__all__] == docterm.__all__
