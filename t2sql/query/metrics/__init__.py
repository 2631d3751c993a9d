"""Declared metrics. MetricFlow compiles them, over rows that the builder supplies."""
