"""The `limits` section of t2sql.yml."""

from dataclasses import dataclass

from t2sql.settings.section import Section


@dataclass(frozen=True)
class Limits(Section):
    max_rows: int = 10_000
    timeout_seconds: float = 60
    max_scan_bytes: int = 10 * 10**9
