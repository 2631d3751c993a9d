"""Editing users' files: no byte changes that need not, and either all files are written or none."""
