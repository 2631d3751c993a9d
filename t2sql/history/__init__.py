"""The audit log, and what can be learnt from it. Start at log.py."""
