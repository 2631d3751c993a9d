"""From SQL text to one read-only tree: `script` makes the tokens, and `parse` the tree."""
