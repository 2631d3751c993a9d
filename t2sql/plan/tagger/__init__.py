"""Finds every meaning that each stretch of a question may have. `tagging.tag` lists the passes."""
