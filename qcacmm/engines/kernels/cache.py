"""Keeps compiled kernels on disk. Whatever is wrong with the files, the worst outcome is another compilation.

This builds on private parts of numba, which is why pyproject.toml gives numba an upper bound.
"""

import contextlib
import hashlib
import pickle
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


def _edition() -> str:
    """Return a word that changes with numba's release and with any file of the engines.

    numba itself watches a kernel's own file only, so after an update in place it would run the old helpers.
    """
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


_EDITION = _edition()


def _seal(key: Any, code: bytes) -> bytes:
    return hashlib.sha256(f"{_EDITION} {key}".encode() + code).digest()


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """A kernel's index, and a data file for each of its signatures.

    Each data file is sealed, because numba writes the index first. If the disk then fills up, the index names a file
    that still holds other machine code. Unpickling a damaged file can raise any kind of exception.
    """

    def __init__(self, folder: str, name: str) -> None:
        super().__init__(folder, name, source_stamp=None)
        # This alone is compared before the index is unpickled. An old index can name modules that are gone.
        self._version = _EDITION

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:
            return {}

    def load(self, key: Any) -> Any:
        try:
            seal, code = super().load(key)
        except Exception:
            return None
        if seal != _seal(key, code):
            return None
        return pickle.loads(code)

    def save(self, key: Any, data: Any) -> None:
        code = dumps(data)
        super().save(key, (_seal(key, code), code))


class _LightContext:
    """A compiler's context that skips its set-up, which is slow beside a small run.

    Cached code that creates no arrays does not need it.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. Creating it raises RuntimeError if there is no folder to write to."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, _LightContext(context))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)
