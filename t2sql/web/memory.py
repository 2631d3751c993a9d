"""Results that a reloaded page shows again. Rows are never written to disk, so they end with the server."""

import threading
from collections.abc import Hashable

from msgspec import Raw

from t2sql.present.cells import to_json

MAX_BYTES = 32 * 2**20


class Memory:
    """The oldest go first. A key holds all that its result depends on, so a stale one is not found."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._room = max_bytes
        self._kept: dict[Hashable, bytes] = {}
        self._lock = threading.Lock()

    def keep(self, key: Hashable, view: object) -> Raw:
        encoded = to_json(view).encode()
        with self._lock:
            self._room += len(self._kept.pop(key, b"")) - len(encoded)
            self._kept[key] = encoded
            while self._room < 0:
                self._room += len(self._kept.pop(next(iter(self._kept))))
        return Raw(encoded)

    def recall(self, key: Hashable) -> Raw | None:
        encoded = self._kept.get(key)
        return Raw(encoded) if encoded else None
