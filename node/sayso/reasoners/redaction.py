"""Makes a reasoner's text safe to store or show: one short line, with no secret in it."""

import os
import re

from sayso.common.credentials import credential_in

_HIDDEN = "[hidden]"
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
# A shorter value is a setting, such as TOKENIZERS_PARALLELISM=false.
_SHORTEST_SECRET = 8


def hide_key(text: str, key: str | None) -> str:
    return text.replace(key, _HIDDEN) if key else text


def safe_line(text: str, max_characters: int) -> str:
    """Hides secrets before truncating, because half of a key would not be recognised."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = hide_key(text, secret)
    line = "".join(each for each in " ".join(text.split()) if each.isprintable())
    if credential_in(line):
        return "[hidden: it held a credential]"
    return line if len(line) <= max_characters else line[: max_characters - 1] + "…"
