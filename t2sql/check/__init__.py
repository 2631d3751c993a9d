"""Gives SQL its verdict, with no dbt, database or LLM. Start at `checker`.

`syntax` parses the text, `bind` resolves its names into a `Statement`, and `access` refuses what the role
may not see. `grain` proves that no row is counted twice and writes fixes, and `rules` finds other wrong
numbers.
"""
