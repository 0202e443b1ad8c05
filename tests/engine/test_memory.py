import numpy as np
import pytest

from docterm.runtime import memory, pages

GIB = 2**30


@pytest.mark.parametrize(
    ("line", "folder", "names", "prefix"),
    [
        ("0::/pod/job", "pod", ("memory.max", "memory.current"), ""),
        ("4:memory:/", "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes"), "total_"),
    ],
)
def test_page_cache_in_a_container_is_free(line, folder, names, prefix, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(line)
    (tmp_path / folder).mkdir()
    for name in names:
        (tmp_path / folder / name).write_text(str(4 * GIB))
    statistics = f"anon {GIB}\n{prefix}inactive_file {GIB // 2}\n{prefix}active_file {2 * GIB}\n"
    (tmp_path / folder / "memory.stat").write_text(statistics)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    assert list(memory._free_in_cgroups()) == [2.5 * GIB]


def test_a_shelf_keeps_arrays_apart(monkeypatch):
    monkeypatch.setattr(pages, "_SLAB_BYTES", 4096)
    shelf, arrays = pages.Shelf(), [np.full(n, n, np.uint32) for n in range(0, 700, 7)]
    kept = [shelf.keep(array) for array in arrays]
    assert all(map(np.array_equal, kept, arrays))
    assert sum(own is not array for own, array in zip(kept, arrays, strict=True)) > 40
