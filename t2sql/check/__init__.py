"""Gives SQL its verdict, with no dbt, database or LLM. Start at `checker`.

`syntax` parses the text, `bind` resolves its names into a `Statement`, and `access` refuses what the role
may not see. `rules` and `grain` find wrong numbers, and `fixes` rewrites them.
"""
