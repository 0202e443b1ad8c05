"""Stop with advice before a job runs out of memory, rather than be killed without any."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

WAYS_OUT = (
    "Keep fewer terms (min_df, max_features), hash them (n_features), write shards "
    "(docterm vectorize --shard-rows, or transform_batches), or use a Dask cluster."
)
_WORTH_CHECKING = 64 * 2**20
_RESERVE = 128 * 2**20  # for the batches in flight, and for the error itself
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The limit, the usage, and the statistics for what the kernel drops before it kills: cached file
# pages, however recently used, and its own caches. For cgroup v2, then v1.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


class NotEnoughMemoryError(MemoryError):
    """The next step would not fit. The advice is for Python, and each command has its own."""

    def __init__(self, shortage: str, advice: str) -> None:
        super().__init__(shortage, advice)
        self.shortage = shortage

    def __str__(self) -> str:
        return " ".join(self.args)


class Growth:
    """Watches a result that is gathered piece by piece."""

    def __init__(self) -> None:
        self._held = self._checked = 0

    def add(self, size: int) -> None:
        self._held += size
        if self._held - self._checked >= _WORTH_CHECKING:
            self._checked = self._held
            require_memory(2 * _WORTH_CHECKING, "The rest of the matrix")


def require_memory(size: int, what: str, advice: str = WAYS_OUT) -> None:
    if size >= _WORTH_CHECKING and size + _RESERVE > (free := available_memory()):
        raise NotEnoughMemoryError(
            f"{what} would need {(size + _RESERVE) / 1e9:.2f} GB more memory, and "
            f"{max(free, 0) / 1e9:.2f} GB is free.",
            advice,
        )


def available_memory() -> int:
    """The least that the machine, the process's limits and its container leave."""
    import psutil

    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for resource, usage in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                free.append(limit - usage)
        free.extend(_free_in_cgroups())
    return int(min(free))


def _free_in_cgroups() -> Iterator[int]:
    """A limit may be on the process's own group, or on any above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _CGROUP_FILES:
            limit, usage, droppable = _CGROUP_FILES[controller]
            for group in (Path(path), *Path(path).parents):
                folder = Path(f"{_CGROUP_ROOT}/{controller}{group}")
                with suppress(OSError, ValueError):  # no such file, or a limit of "max"
                    room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                    lines = (folder / "memory.stat").read_text().splitlines()
                    sizes = dict(map(str.split, lines))
                    yield room + sum(int(sizes.get(name, 0)) for name in droppable)
