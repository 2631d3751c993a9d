"""The facts that each relational operator adds. Start at `derivation.py`."""
