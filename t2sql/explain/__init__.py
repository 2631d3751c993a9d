"""Which dimensions and values account for the difference between two figures.

`contributions` is the arithmetic, and `standing` says which contributions stand out. `search` queries two
sides by each of the `dimensions`. The sides are two `periods`, or for `t2sql verify` two targets.
"""
