"""What a script prints, in bounded memory."""

import os
import select

CHUNK_BYTES = 2**16


class Transcript:
    """Keeps the start and the end of what comes down a pipe, and only the last state of a progress bar."""

    def __init__(self, pipe: int, limit: int) -> None:
        self.pipe = pipe
        self.ended = False
        self.half = max(1, int(limit) // 2)
        self.head = b""
        self.tail = b""
        self.cut = 0
        self.notes: list[str] = []

    def read(self) -> None:
        chunk = os.read(self.pipe, CHUNK_BYTES)
        self.ended = not chunk
        finished, line_break, current = self.tail.rpartition(b"\n")
        fresh = current + chunk
        if b"\r" in fresh:
            fresh = b"\n".join(last_state(line) for line in fresh.replace(b"\r\n", b"\n").split(b"\n"))
        self.tail = finished + line_break + fresh
        if not self.head and len(self.tail) > 2 * self.half:
            self.head, self.tail = self.tail[: self.half], self.tail[self.half :]
        if self.head:
            self.cut += max(0, len(self.tail) - self.half)
            self.tail = self.tail[-self.half :]

    def drain(self) -> None:
        """Reads what is left in the pipe, without waiting for an escaped process that still holds it open."""
        for _ in range(32):
            if not self.ended and select.select([self.pipe], [], [], 0)[0]:
                self.read()

    def note(self, line: str) -> None:
        self.notes.append(f"\n[{line}]\n")

    def text(self) -> str:
        mark = f"\n[... {self.cut} bytes cut ...]\n".encode() if self.cut else b""
        return (self.head + mark + self.tail.rstrip(b"\r")).decode(errors="replace") + "".join(self.notes)


def last_state(line: bytes) -> bytes:
    """A carriage return at the very end is kept, because what it overwrites with has yet to arrive."""
    return line[line.rfind(b"\r", 0, len(line.rstrip(b"\r"))) + 1 :]
