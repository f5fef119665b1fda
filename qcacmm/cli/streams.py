"""Standard output and error that cannot stop a command: its files and its exit code matter more than what it prints."""

import errno
import io
from typing import Any, TextIO

# Windows reports a closed pipe as an invalid argument.
_READER_LEFT = errno.EPIPE, errno.EINVAL


class _Pipe(io.FileIO):
    """Drops what is written after the reader has left, as `head` does once it has its lines.

    Any other failure is raised once. Python would otherwise meet it again as it exits, and change the exit code.
    """

    _failed = False

    def write(self, data: Any, /) -> int:
        if not self._failed:
            try:
                return super().write(data)
            except OSError as error:
                self._failed = True
                if error.errno not in _READER_LEFT:
                    raise
        return len(data)


def forgiving(stream: TextIO) -> TextIO:
    """Return a stand-in for a standard stream that survives a closed pipe, and a letter that its encoding lacks."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, errors="backslashreplace", line_buffering=True)
