"""The memory and cores that this process may use, which may be far less than the host has."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# In cgroup v2 and v1: the limit, the use, and the part of that use which the kernel gives back.
_V2 = "memory.max", "memory.current", ("inactive_file", "active_file")
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")
_NO_LIMIT = 1 << 60


def free_memory() -> int:
    """The bytes that are left under the host's, a container's, a SLURM job's and ulimit's limit."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_room_in_groups(), *_room_of_process()]
    return max(int(min(rooms)), 0)


def cores() -> int:
    """The cores that this process may use; NUMBA_NUM_THREADS sets fewer."""
    granted = _number("SLURM_CPUS_PER_TASK") or _number("SLURM_CPUS_ON_NODE")
    return min(
        count for count in (_cores_of_host(), granted, _number("NUMBA_NUM_THREADS")) if count
    )


@cache
def _cores_of_host() -> int:
    """Under CPU affinity and a container's quota."""
    import joblib

    return int(joblib.cpu_count())


def _number(variable: str) -> int:
    text = os.environ.get(variable, "").strip()
    return int(text) if text.isdecimal() else 0


def _room_of_process() -> Iterator[int]:
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    # SLURM does not always enforce its limit through a cgroup, and may watch the job instead.
    cpus = _number("SLURM_CPUS_ON_NODE") or _number("SLURM_CPUS_PER_TASK") or 1
    if megabytes := _number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * cpus:
        yield (megabytes << 20) - used.rss
    if hasattr(process, "rlimit"):  # Other systems do not enforce these.
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - size


def _room_in_groups() -> Iterator[int]:
    for folder, (limit, use, reclaimable) in _limiting_groups(_OWN_GROUPS, _GROUPS):
        if most := _amount(folder / limit):
            counts = dict(line.split() for line in _text(folder / "memory.stat").splitlines())
            cached = sum(int(counts.get(name, 0)) for name in reclaimable)
            yield most - max(_amount(folder / use) - cached, 0)


@cache
def _limiting_groups(own: Path, root: Path) -> list[tuple[Path, tuple[str, str, tuple[str, str]]]]:
    """This process's group and those above it. A container sees its own group as the root."""
    groups = []
    for line in _text(own).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            top, files = (root / controllers, _V1) if controllers else (root, _V2)
            place = Path(name.lstrip("/"))
            groups += [(top / folder, files) for folder in (place, *place.parents)]
    return [(folder, files) for folder, files in groups if _amount(folder / files[0])]


def _amount(file: Path) -> int:
    """0 where the file is absent or states no limit."""
    text = _text(file).strip()
    return int(text) if text.isdecimal() and int(text) < _NO_LIMIT else 0


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
