"""Turns what was not proved into findings."""
