"""Measures: each is aggregated alone in a frame, and the frames are joined on their groups."""
