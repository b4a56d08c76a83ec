"""Spots credentials by their published shapes. A test of entropy would flag hashes and ids."""

import re
from collections.abc import Iterator

from sayso_router.errors import SaysoError

# Each sort has the texts that it may start with, and a pattern for the rest. The pattern's last
# group, or else all of it, is the secret. Ordinary text has none of the starts, so it costs no
# regular expression. To keep matching linear, a repeat that a failing part can follow has a bound,
# or cannot run over another start.
_FORMS = (
    ("a private key in PEM form", "-----BEGIN", r" [A-Z0-9 ]{0,40}PRIVATE KEY"),
    ("a PuTTY private key", "PuTTY-User-Key-File-", r"\d: "),
    ("an age secret key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("a Sayso root key", "sayso-root-", r"[a-z2-7]{56}"),
    ("a Sayso ticket", "sayso1", r"[a-z2-7]{100}"),
    ("a Sayso token", "sayso_token_", r"[0-9a-f]{64}"),
    ("an AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    (
        "an AWS secret key",
        "secret_access_key SECRET_ACCESS_KEY SecretAccessKey",
        r"""["' =:\n]{1,8}([A-Za-z0-9/+]{40})(?![\w/+])""",
    ),
    ("an Azure key", "AccountKey= SharedAccessKey=", r"[A-Za-z0-9/+]{43,86}="),
    ("a Google API key", "AIza", r"[\w-]{35}"),
    ("a Google OAuth secret", "GOCSPX- ya29.", r"[\w-]{28,}"),
    ("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"\w{22,}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,}"),
    ("an Anthropic API key", "sk-ant-", r"[\w-]{20,}"),
    ("an OpenRouter API key", "sk-or-v1-", r"[0-9a-f]{64}"),
    ("an OpenAI API key", "sk-", r"(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,}"),
    ("a Groq API key", "gsk_", r"[A-Za-z0-9]{48,}"),
    ("an xAI API key", "xai-", r"[A-Za-z0-9]{64,}"),
    ("a Perplexity API key", "pplx-", r"[A-Za-z0-9]{48}"),
    ("a Replicate token", "r8_", r"[A-Za-z0-9]{37}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("a LangSmith key", "lsv2_", r"(?:pt|sk)_[0-9a-f]{32}"),
    ("a Slack token", "xox", r"[abeprs]-[0-9][\w-]{10,}"),
    ("a Slack token", "xapp-", r"\d-[\w-]{10,}"),
    ("a Stripe key", "sk_ rk_", r"(?:live|test)_([A-Za-z0-9]{16,})"),
    ("a webhook's signing secret", "whsec_", r"[A-Za-z0-9/+]{32,}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("a Shopify token", "shpat_ shpca_ shpss_", r"[0-9a-f]{32}"),
    ("a Databricks token", "dapi", r"[0-9a-f]{32}\b"),
    ("a Docker token", "dckr_pat_", r"[\w-]{27,}"),
    ("a Linear key", "lin_api_", r"[A-Za-z0-9]{40}"),
    ("a Notion token", "ntn_", r"[A-Za-z0-9]{46}"),
    ("a Supabase key", "sbp_ sb_secret_", r"[\w-]{31,}"),
    ("a Tailscale key", "tskey-", r"[a-z]{3,8}-[A-Za-z0-9]{6,20}-([A-Za-z0-9]{20,})"),
    ("a Vault token", "hvs. hvb.", r"[\w-]{24,}"),
    ("a Telegram bot's token", ":AA", r"(?<=\d{8}:AA)[\w-]{33}(?![\w-])"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{30,}"),
    ("a JSON Web Token", ".eyJ", r"(?<=[\w=-]{16}\.eyJ)[\w-]{4,}+={0,2}\.[\w-]{20,}"),
    ("a Slack webhook", "hooks.slack.com/", r"[a-z]{1,12}/(?:\w{1,24}/){2,3}(\w{24,})"),
    ("a Discord webhook", "/api/webhooks/", r"\d{17,20}/([\w-]{60,})"),
    ("a Teams webhook", "/IncomingWebhook/", r"[0-9a-f]{32}"),
    ("a signed URL", "?sig= &sig=", r"[\w%-]{43,}"),
)
_STARTS = [(sort, start, rest) for sort, starts, rest in _FORMS for start in starts.split()]
# A password may be any text, so the patterns only say where it stands. Digits and then a
# delimiter are a port, and `@sha256:` follows the tag of a container's image.
_PASSWORDS = (
    (
        "://",
        r"""(?P<user>[^\s:/"<>]{0,128}+):(?!\d+[?#,;)\]|])([^\s/"<>`]{1,256})@(?!sha256:)\S""",
    ),
    ("?password= &password= ;password= ;Password= ;Pwd= ;PWD=", r"""([^\s&;"'<>`]++)"""),
    # After a space it may as well be an argument in code, which has no digit or ends in a bracket.
    (
        "password= Password= Pwd= PGPASSWORD=",
        r"""(?<![\w(.]password=)(?=[^\s&;]{0,64}\d)([^\s&;"'<>`()\[\],.]{8,256}+)(?![(),\[]|\.\w)""",
    ),
)

# A key is a placeholder if it is masked, calls itself an example, is spelled out in words, or is
# the token that manuals quote from jwt.io.
_PLACEHOLDER = (
    r"x{8}|X{8}|0{16}|(?i:example|placeholder|redacted|your_?(?:api|key|token|secret))"
    r"|\A(?:(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d)\d?\d?(?:[-_]+|\Z)){3,}+\Z"
    r"|\AzdWIiOiIxMjM0NTY3ODkw"
)
# A password is one if it is very short, a variable, a template or a mask, or has only such words.
_PASSWORD_PLACEHOLDER = (
    r".{1,3}|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|[$#]?[{(\[].*|.*\$[{(].*|%\(.*|%\w+%|%3C.*%3E"
    r"|[A-Z]+(_[A-Z]+)+|(?i:[\W_x]|password|passwd|pass|pwd?|secret|token|key|api|access|my|your"
    r"|the|some|user|db|here|change|me|example|placeholder|redacted|hidden|test|oauth|basic)++"
)


def credential_in(value: object) -> str | None:
    """What sort of credential some text within a JSON value holds, if any."""
    text = "\n".join(texts_within(value))
    for sort, start, rest in _STARTS:
        if start in text:
            for found in _matches(start, rest, text):
                if not re.search(_PLACEHOLDER, found[found.re.groups]):
                    return sort
    for starts, rest in _PASSWORDS:
        for start in filter(text.__contains__, starts.split()):
            for found in _matches(start, rest, text):
                password = found[found.re.groups]
                is_default = password == found.groupdict().get("user")  # As in guest:guest.
                if not is_default and not re.fullmatch(_PASSWORD_PLACEHOLDER, password):
                    return "a password in a URL or a connection string"
    return None


def _matches(start: str, rest: str, text: str) -> Iterator[re.Match[str]]:
    """A start cannot be the end of a longer word, unless that is an escape: `\\n` or `%20`."""
    literal = re.escape(start)
    apart = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal})|(?<=%\w\w{literal}))"
    return re.finditer(f"{literal}{apart * start[0].isalnum()}({rest})", text, re.ASCII)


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
