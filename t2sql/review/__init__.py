"""Reviewing dbt models: all that is built on their proofs. Start at `reviewer`."""
