"""Follow-ups."""

RULES = []
