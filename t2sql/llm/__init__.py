"""The LLM route: a prompt from the permitted catalog, and repair by the kind of failure."""

HOW_TO_ADD = (
    "An LLM can take questions like this one: pass --model NAME (any litellm name), "
    "set T2SQL_MODEL, or put `model: NAME` in t2sql.yml."
)
