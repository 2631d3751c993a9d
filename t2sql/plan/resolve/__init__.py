"""From a question's meanings to its `Query`. docs/planner.md gives the order in which to read the files."""
