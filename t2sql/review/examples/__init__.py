"""Finds the fewest parent rows that pass their tests and show a finding. Start at `finder`."""
