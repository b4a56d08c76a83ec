"""Spots credentials by their published prefixes. A test of entropy would flag hashes and ids."""

import re
from collections.abc import Iterator
from functools import cache

from sayso_router.errors import SaysoError

_FORMS = {
    "a private key in PEM form": r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY",
    "a Sayso root key": r"sayso-root-[a-z2-7]{56}",
    "a Sayso ticket": r"sayso1[a-z2-7]{100}",
    "a Sayso token": r"sayso_token_[0-9a-f]{64}",
    "an AWS access key": r"A[KS]IA[A-Z0-9]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{22}",
    "a GitLab token": r"glpat-[\w-]{20}",
    "an Anthropic API key": r"sk-ant-[\w-]{20}",
    "an OpenAI API key": r"sk-(?:proj|svcacct|admin)-[\w-]{20}|sk-[A-Za-z0-9]{32}",
    "a Slack token": r"xox[abeprs]-[0-9][\w-]{10}|xapp-\d-[\w-]{10}",
    "a Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{30}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{30}",
    "an age secret key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
}


@cache
def _scanner() -> re.Pattern[str]:
    forms = "|".join(f"({form})" for form in _FORMS.values())
    return re.compile(f"(?<![A-Za-z0-9])(?:{forms})", re.ASCII)


def credential_in(value: object) -> str | None:
    """What sort of credential some text within a JSON value holds, if any."""
    found = _scanner().search("\n".join(texts_within(value)))
    return list(_FORMS)[found.lastindex - 1] if found and found.lastindex else None


def refuse_credentials(value: object, *, unless: bool | None = None) -> None:
    """`unless` is the command's --allow-secret, if it has one. The message repeats no text."""
    if not unless and (sort := credential_in(value)):
        raise SaysoError(
            "secret",
            f"this looks like {sort}, and what is signed cannot be called back from other nodes:"
            f" leave it out{', or add --allow-secret' * (unless is not None)}",
        )


def texts_within(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts_within([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for member in value:
            yield from texts_within(member)
