"""Settles from the data what the declarations leave open."""
