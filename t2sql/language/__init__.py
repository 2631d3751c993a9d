"""English and Korean words: tokens, numbers, calendar words and word forms. It knows no project."""

from typing import Literal

Language = Literal["en", "ko"]
