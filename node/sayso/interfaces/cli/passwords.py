"""Keeps a database's password out of errors, which quote an argument that is in the wrong place."""

import re
from collections.abc import Sequence

from sayso_router.errors import SaysoError

# A path has lost one of the URL's slashes by the time that it is shown.
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?:/", re.IGNORECASE)
_SETTING = re.compile(r"password\s*=", re.IGNORECASE)
MISPLACED = (
    "an argument looks like a database's URL, and is not shown, as it may hold a password:"
    " a URL goes after --database, in quotes, or into SAYSO_DATABASE"
)


def is_url(word: str) -> bool:
    return bool(_URL.match(word))


def without_password(error: SaysoError, argv: Sequence[str]) -> SaysoError:
    """An error may quote only part of a word, or escape it, so all of its text is replaced."""
    words = [part for each in argv for part in re.split(r"(?<=^--database)=", each)]
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_quoted = any(each.search(word) and each.search(error.text) for each in (_URL, _SETTING))
        # Without quotes, the shell cuts a URL in two at a space in its password.
        is_cut = is_url(word) and "@" not in word and "@" in after
        # Only a usage error can quote one that has its flag. Others name the database safely.
        if (is_quoted or is_cut) if error.code == "usage" else is_quoted and before != "--database":
            return SaysoError(error.code, MISPLACED)
    return error
