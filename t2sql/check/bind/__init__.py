"""Binds each name in a query to what it stands for, in one pass over the tree.

`resolve` is the entry point, and gives a `Statement`. The binder is one object, split by job into a class a
file, each built on the next: queries, projections, sources, expressions, columns, context. `scope` holds the
data that they share.

sqlglot's `qualify` gives a tree of the same shape, but it can't tell which columns a query may read when
a name is in doubt, and it expands a chain of aliases without bound.
"""
