"""SQL as sqlglot trees, for any engine."""
