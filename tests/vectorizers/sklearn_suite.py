"""Run scikit-learn's installed tests of its text module with docterm.compat's classes."""

import sys

import pytest
from sklearn.feature_extraction import text

from docterm import compat


class UseCompat:
    def pytest_collection(self):
        # compat holds on to its base classes, so only the tests' own imports see the change.
        self.originals = {name: getattr(text, name) for name in compat.__all__}
        for name in self.originals:
            setattr(text, name, getattr(compat, name))

    def pytest_collection_finish(self, session):
        vars(text).update(self.originals)
        assert session.items[0].module.TfidfVectorizer is compat.TfidfVectorizer


if __name__ == "__main__":
    options = ["-q", "--noconftest", "-p", "no:cacheprovider", "-c", "/dev/null", "--pyargs"]
    sys.exit(pytest.main([*options, "sklearn.feature_extraction.tests.test_text"], [UseCompat()]))
