"""Keeps a second process from writing a file that we are appending to."""

import logging
import sys
from typing import IO

# Windows lets nobody read a locked byte, so lock one that no file of ours reaches.
_LOCKED_BYTE = 1 << 40


def lock(file: IO[bytes]) -> bool:
    """Lock a file until it is closed or this process ends, however that happens. Return False if another holds it."""
    try:
        _lock(file)
    except (BlockingIOError, PermissionError):
        return False
    except OSError as error:
        # Some clusters mount their file systems without locks.
        message = "Warning: %s cannot be locked (%s); let no other sweep write to it."
        logging.getLogger(__name__).warning(message, file.name, error.strerror)
    return True


def _lock(file: IO[bytes]) -> None:
    if sys.platform == "win32":
        import msvcrt

        file.seek(_LOCKED_BYTE)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
