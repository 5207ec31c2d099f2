"""The processes that belong to a job."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    resident_bytes: int


class Processes:
    """In a sandbox, everything but the supervisor. Otherwise the script's group and all that descends from it."""

    def __init__(self, script: int, *, confined: bool) -> None:
        self.script = script
        self.confined = confined
        self.known = {script}

    def current(self) -> list[Process]:
        table = table_from_proc() if os.path.exists("/proc/self/stat") else table_from_ps()
        if self.confined:
            return [process for process in table if process.pid != 1]
        # Remembered from one look to the next, because an orphan no longer names its parent.
        self.known = {process.pid for process in table if process.pid in self.known or process.group == self.script}
        while children := {process.pid for process in table if process.parent in self.known} - self.known:
            self.known |= children
        return [process for process in table if process.pid in self.known]

    def end_all(self) -> None:
        everyone_else = self.confined and os.getpid() == 1
        for target in [-1] if everyone_else else [*(process.pid for process in self.current()), -self.script]:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()


def table_from_proc() -> list[Process]:
    table = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
            table.append(
                Process(int(name), int(fields[1]), int(fields[2]), int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))
            )
    return table


def table_from_ps() -> list[Process]:
    columns = ["-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss="]
    rows = subprocess.run(["ps", "-A", *columns], capture_output=True, check=True).stdout.splitlines()
    numbers = (map(int, row.split()) for row in rows)
    return [Process(pid, parent, group, kilobytes * 1024) for pid, parent, group, kilobytes in numbers]


def proportional_bytes(process: Process) -> int:
    """Resident memory with shared pages divided among those who share them, where the system tells.

    Libraries and mapped inputs are left out, since the system can drop their pages and read them again.
    """
    try:
        rows = [row.split() for row in Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]]
        kilobytes = {row[0]: int(row[1]) for row in rows}
        return (kilobytes["Pss:"] - kilobytes.get("Pss_File:", 0)) * 1024
    except (ProcessLookupError, KeyError):
        return 0
    except OSError:
        return process.resident_bytes
