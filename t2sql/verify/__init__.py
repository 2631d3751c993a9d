"""The CI job: canned questions, answered afresh and graded by their results."""
