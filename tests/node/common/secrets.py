"""Made-up credentials, and text that only looks like one.

All are put together here, so that no scanner takes this file for a leak.
"""

import base64
import random
import string

_RANDOM = random.Random(1)
_HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_RANDOM.choices(alphabet, k=length))


def url(password, user="app", scheme="postgres"):
    return "".join([scheme, "://", user, ":", password, "@", "db.example.test/app"])


def web_token(claims):
    parts = (base64.urlsafe_b64encode(each.encode()) for each in ('{"alg":"HS256"}', claims))
    return ".".join([*(each.decode().rstrip("=") for each in parts), noise(43)])


_SLACK_HOOK = "https://hooks.slack" + ".com/services/T00000000/B00000000/"

# Each with a part of the name by which it is refused.
SECRETS = [
    ("password", url(noise(24))),
    ("password", url("hunter" + "2")),
    ("password", url("correct-horse" + "-battery")),
    ("password", url("$" + "uper#S3cret!")),
    ("password", url(noise(12), user="", scheme="redis")),
    ("password", url(noise(12), user="ann@corp.test", scheme="smtp")),
    ("password", "jdbc:mysql://db/app?user=app&pass" + "word=" + noise(12)),
    ("password", "Server=db;User Id=app;Pass" + "word=" + noise(12)),
    ("GitHub", url("x-oauth-basic", user="ghp_" + noise(36), scheme="https")),
    ("Web Token", web_token('{"sub":"nobody"}')),
    ("Slack webhook", _SLACK_HOOK + noise(24)),
    ("Discord", "https://discord.com/api/webhooks/" + noise(18, string.digits) + "/" + noise(68)),
    ("Teams", "https://a.webhook.office.com/webhookb2/a@b/IncomingWebhook/" + noise(32, _HEX)),
    ("signed URL", "https://a.example.test/b?sv=1&sig=" + noise(43)),
    ("PEM", "-----BEGIN RSA " + "PRIVATE KEY-----\n" + noise(64)),
    ("PuTTY", "PuTTY-User-" + "Key-File-3: ssh-ed25519"),
    ("age", "AGE-SECRET-" + "KEY-1" + noise(58).upper()),
    ("AWS access", "AKIA" + noise(16).upper()),
    ("AWS secret", "aws_secret_access_key = " + noise(40)),
    ("Azure", "AccountName=a;AccountKey=" + noise(86) + "=="),
    ("Google API", "AIza" + noise(35)),
    ("Google OAuth", "GOCSPX-" + noise(28)),
    ("DigitalOcean", "dop_v1_" + noise(64, _HEX)),
    ("GitHub", "ghs_" + noise(36)),
    ("GitHub", "github_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab", "glpat-" + noise(20)),
    ("Anthropic", "sk-ant-" + "api03-" + noise(93) + "AA"),
    ("OpenRouter", "sk-or-" + "v1-" + noise(64, _HEX)),
    ("OpenAI", "sk-proj-" + noise(120)),
    ("OpenAI", "sk-" + noise(48)),
    ("Groq", "gsk_" + noise(52)),
    ("xAI", "xai-" + noise(80)),
    ("Perplexity", "pplx-" + noise(48)),
    ("Replicate", "r8_" + noise(37)),
    ("Hugging Face", "hf_" + noise(34, string.ascii_letters)),
    ("LangSmith", "lsv2_pt_" + noise(32, _HEX) + "_" + noise(10, _HEX)),
    ("Slack token", "xoxb-" + "-".join([noise(12, string.digits)] * 2) + "-" + noise(24)),
    ("Stripe", "sk_live_" + noise(24)),
    ("signing secret", "whsec_" + noise(32)),
    ("SendGrid", "SG." + noise(22) + "." + noise(43)),
    ("Shopify", "shpat_" + noise(32, _HEX)),
    ("Databricks", "dapi" + noise(32, _HEX)),
    ("Docker", "dckr_pat_" + noise(27)),
    ("Linear", "lin_api_" + noise(40)),
    ("Notion", "ntn_" + noise(11, string.digits) + noise(35)),
    ("Supabase", "sbp_" + noise(40, _HEX)),
    ("Tailscale", "tskey-auth-" + noise(12) + "-" + noise(32)),
    ("Vault", "hvs." + noise(90)),
    ("Telegram", noise(10, "123456789") + ":AA" + noise(33)),
    ("npm", "npm_" + noise(36)),
    ("a password", url("p@" + noise(9))),
    ("connection string", "Server=db; Pwd" + "=7" + noise(9)),
    ("connection string", "host=db pass" + "word=7" + noise(9)),
    ("PyPI", "pypi-AgE" + "IcHlwaS5vcmc" + noise(80)),
]

HARMLESS = [
    "sk-ant-" + "your-api-key-goes-here",
    "sk-ant-" + "api03-YOUR_API_KEY_HERE",
    "sk-proj-" + "replace-with-a-real-one",
    "ghp_" + "x" * 36,
    "github_pat_" + "YOUR_TOKEN_GOES_RIGHT_HERE",
    "sk_test_" + "X" * 24,
    "xoxb-" + "0" * 16,
    "AKIA" + "IOSFODNN7EXAMPLE",
    _SLACK_HOOK + "X" * 24,
    web_token('{"sub":"1234567890","name":"John Doe"}'),
    *map(url, ("${PASSWORD}", "$DB_PASS", "$(cat pw)", "{{ password }}", "{password}", "%s")),
    *map(url, ("<password>", "[PASSWORD]", "%DB_PASS%", "****", "...", "xxxx", "DB_PASSWORD")),
    *map(url, ("password", "pass", "mysecretpassword", "your-password-here", "changeme")),
    url("guest", user="guest", scheme="amqp"),
    "https://a.test/login?pass" + "word=${PASSWORD}&next=1",
    "connect(host, pass" + "word=args.password2) with host=db pass" + "word=$PW2",
    "ssh://git@github.com:22/a/b.git and git@github.com:a/b.git",
    "https://a.test:8443/@scope/name and http://a.test:8080?to=ann@b.test",
    '{"url":"http://a.test","mail":"ann@b.test"}',
    "docker://alpine:3.20@sha256:" + noise(64, _HEX),
    "commit " + noise(40, _HEX) + ", sha512-" + noise(86) + "==",
    "123e4567-e89b-42d3-a456-426614174000",
    "task-" + noise(40) + " and disk-" + noise(32, _HEX),
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5" + noise(48),
    "tokens start with ghp_ or sk-ant-, and the key is in $AWS_SECRET_ACCESS_KEY",
]
