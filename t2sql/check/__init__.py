"""Gives SQL its verdict, with no dbt, database or LLM. Start at `checker`.

The steps: `script` makes tokens, `parse` a tree, and `bind` resolves its names into a `Statement`.
`functions`, `unchecked` and `hidden` refuse what may not run. `rules` and `grain` find wrong numbers,
and `fixes` rewrites them. `sensitivity`, `lineage` and `visible` work out what a role may see.
"""
