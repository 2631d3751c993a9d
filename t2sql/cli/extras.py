"""Commands whose libraries are an optional install."""

from collections.abc import Iterator
from contextlib import contextmanager

from t2sql.errors import SetupError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"This command needs the `{extra}` extra ({error.name} is missing). "
            f"In t2sql's checkout, run: uv tool install '.[{extra}]' (or pip install '.[{extra}]'). "
            f"uv drops the extras that you leave out, so list yours too, as in '.[postgres,{extra}]'."
        ) from error
