import pytest
from hypothesis import HealthCheck, settings

from docterm.batches import containers, documents

# Seeded, and with no deadline: the first example compiles the kernels.
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=5000
)
settings.load_profile("quick")


@pytest.fixture
def tiny_batches(monkeypatch):
    """Make a few short documents span many batches and threads."""
    monkeypatch.setattr(documents, "BATCH_BYTES", 200)
    monkeypatch.setattr(containers, "_CHUNK_BYTES", 700)
