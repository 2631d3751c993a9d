"""Questions whose SQL a team has written down. They are tried before any other route."""
