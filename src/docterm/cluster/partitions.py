from typing import Any


def is_distributed(documents: Any) -> bool:
    return hasattr(documents, "__dask_graph__")
