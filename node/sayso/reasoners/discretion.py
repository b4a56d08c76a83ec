"""Makes a reasoner's words fit to keep or show: one short line, with no key in it."""

import os
import re

from sayso.common.credentials import credential_in

_HIDDEN = "[hidden]"
_NAMES_A_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
# A shorter value is a setting, such as TOKENIZERS_PARALLELISM=false.
_SHORTEST_SECRET = 8


def hide(text: str, key: str | None) -> str:
    return text.replace(key, _HIDDEN) if key else text


def discreet(text: str, most: int) -> str:
    """Hides before it cuts, or the first half of a key would get through."""
    secrets = [value.strip() for name, value in os.environ.items() if _NAMES_A_SECRET.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = hide(text, secret)
    line = "".join(each for each in " ".join(text.split()) if each.isprintable())
    if credential_in(line):
        return "[hidden: it held a credential]"
    return line if len(line) <= most else line[: most - 1] + "…"
