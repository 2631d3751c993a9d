"""Questions whose SQL a team has written down. They are tried before any other route."""

from t2sql.verified.questions import VerifiedQuestions

__all__ = ["VerifiedQuestions"]
