"""Measures a job against its limits."""

import contextlib
import os
import time

from .gpu import holds_gpu
from .processes import Processes, proportional_bytes
from .request import MEGABYTE, Limits, Outcome


class Watch:
    def __init__(self, limits: Limits, scratch: list[str], *, confined: bool, has_gpu: bool) -> None:
        self.limits = limits
        self.scratch = scratch
        self.measure = bytes_on_file_system if confined else bytes_under
        # Without a sandbox the working folder may start with copies of the inputs.
        self.disk_at_start = 0 if confined else self.disk_bytes()
        self.has_gpu = has_gpu
        self.gpu_taken_at: float | None = None
        self.started = time.monotonic()

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def times(self) -> dict[str, float]:
        """A script keeps its hold on a GPU until it ends."""
        seconds = self.seconds()
        return {"seconds": seconds} | ({} if self.gpu_taken_at is None else {"gpuSeconds": seconds - self.gpu_taken_at})

    def disk_bytes(self) -> int:
        return sum(map(self.measure, self.scratch))

    def disk_is_full(self) -> bool:
        return self.disk_bytes() - self.disk_at_start >= self.limits["diskMb"] * MEGABYTE

    def passed_limit(self, processes: Processes) -> Outcome | None:
        current = processes.current()
        if self.has_gpu and self.gpu_taken_at is None and any(holds_gpu(processes, each) for each in current):
            self.gpu_taken_at = self.seconds()
        if len(current) > self.limits["processes"]:
            return "too-many-processes"
        memory = self.limits["memoryMb"] * MEGABYTE
        # The first sum is cheap, but counts a page once for every fork that shares it.
        may_be_over = sum(process.resident_bytes for process in current) > memory
        if may_be_over and sum(proportional_bytes(processes, each) for each in current) > memory:
            return "out-of-memory"
        return "out-of-disk" if self.disk_is_full() else None


def bytes_on_file_system(folder: str) -> int:
    usage = os.statvfs(folder)
    # Empty files take no blocks, but each costs the kernel about a kilobyte.
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize + (usage.f_files - usage.f_ffree) * 1024


def bytes_under(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
