"""The web console. Start at server.py."""
