"""What is known about any two rows of a relation, and the rule that is proved from it."""
