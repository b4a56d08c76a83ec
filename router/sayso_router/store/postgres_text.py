"""PostgreSQL's text cannot hold a NUL, which a peer can put in an error or in mail.

So it is escaped on the way in. The columns that take such text have the type `varchar`, and only
those are unescaped on the way out. All others hold names or JSON, which have no control character.
"""

import re
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format

_ESCAPES = {"\0": "\1\2", "\1": "\1\3"}
_ESCAPED = {escape: character for character, escape in _ESCAPES.items()}


def storable(value: Any) -> Any:
    if type(value) is str and ("\0" in value or "\1" in value):
        return value.translate(str.maketrans(_ESCAPES))
    return value


class AnyTextLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        return re.sub("\1[\2\3]", lambda found: _ESCAPED[found[0]], str(data, "utf-8"))
