"""Guesses whether two descriptions are of the same task, by meaning or else by words. No I/O."""

import re
from functools import lru_cache

# Low, as a miss costs more than a needless warning. `python -m bench.task_matcher` counts both.
_THRESHOLD = 0.33
_COMMON_WEIGHT = 0.35
# The same for the embedding model's cosine. Adding the words to that only makes more near misses.
_COSINE_THRESHOLD = 0.48

_IGNORED = """a about after again all an and any are as at be been before being but by can do does
    down for from get gets getting has have how i if in into is it its keep keeps me my need needs
    new no not of off on one only or our out over please should so some still than that the their
    them then there this to too under up use via was we what when where which while why will with
    work working s t isn doesn won don back make look looking figure sort find try going"""
# Each line is one idea. These say what is being done, and many different tasks share them.
_COMMON = """fix repair mend resolve solve debug investigate diagnose troubleshoot patch correct
    fail failure broken break crash error bug fault issue problem wrong dead die red incorrect
    add implement create build write introduce support
    update upgrade bump migrate move switch port
    remove delete drop clean cleanup purge prune
    refactor restructure simplify split extract rewrite tidy
    restart revive restore recover start bring relaunch
    service server daemon process app application system
    slow latency sluggish performance perf speed faster optimize optimise
    machine host box
    test spec suite
    page screen view
    endpoint route api handler
    user customer
    code module file function script
    job task run"""
_SYNONYMS = """login signin logon
    logout signout
    signup register registration
    auth authentication authenticate
    database db
    postgres postgresql pg psql
    kubernetes k8s
    config configuration setting
    docs documentation document doc
    dependency deps dep
    flaky intermittent intermittently flake sporadic randomly
    timeout hang freeze stuck
    memory ram oom
    certificate cert
    tls ssl https
    expire expiry expiration renew
    email mail
    image picture photo
    duplicate twice double
    ci pipeline
    deploy deployment rollout
    repository repo
    directory folder
    environment env
    production prod
    disk storage
    lint linter
    javascript js
    typescript ts
    notification alert
    payment charge"""
_BUILDING = r"\s*(?:add|implement|create|write|introduce|document|design|redesign)"
_TROUBLE = "fix fail restart slow timeout flaky expire leak"
_PHRASES = r"\b(log|sign|time)(?:s|d|ged|ging|ed|ing)?[ -](in|on|out|up)\b"


def alike(one: str, other: str, cosine: float | None = None) -> bool:
    return similarity(one, other, cosine) >= 1


def similarity(one: str, other: str, cosine: float | None = None) -> float:
    """1 or more if they are taken for the same task. `cosine` is the model's, if there is one."""
    ours, theirs = _ideas(one), _ideas(other)
    numbers = [{each for each in ideas if each.startswith("#")} for ideas in (ours, theirs)]
    if all(numbers):  # Numbered issues are the same exactly when their numbers are.
        return float(not numbers[0].isdisjoint(numbers[1]))
    shared = _shared_weight(one, other)
    if cosine is None or shared == 1:
        return shared / _THRESHOLD
    return cosine / _COSINE_THRESHOLD


def _shared_weight(one: str, other: str) -> float:
    """From 0 to 1: how much of the two descriptions' weight is in the ideas that they share."""
    if one.casefold().split() == other.casefold().split():
        return 1.0
    ours, theirs = _ideas(one), _ideas(other)
    shared = ours & theirs
    if all(each in _COMMON_IDEAS for each in shared):
        return float(bool(shared) and ours == theirs)
    score = float(_weight(shared) / (_weight(ours) * _weight(theirs)) ** 0.5)
    # A task that adds something is seldom the same as one that fixes something.
    building, other_building = (bool(re.match(_BUILDING, each.casefold())) for each in (one, other))
    if building != other_building and (theirs if building else ours) & _TROUBLE_IDEAS:
        return score / 2
    return score


def _weight(ideas: frozenset[str]) -> float:
    return sum(_COMMON_WEIGHT if each in _COMMON_IDEAS else 1.0 for each in ideas)


@lru_cache(maxsize=1024)
def _ideas(text: str) -> frozenset[str]:
    text = re.sub(_PHRASES, r"\1\2", text.casefold().replace("timing out", "timeout"))
    text = re.sub(r"\b(?:issue|ticket|bug|pr) #?(?=\d)", "#", text)
    text = re.sub(r"\b(?:is|are|went|been) down\b", "dead", text)
    # Scripts that have no spaces are read two characters at a time.
    pairs = re.findall(r"(?=([\u3040-\u9fff]{2}))", text)
    words = re.findall(r"#\d+|\d+(?:\.\d+)+|[^\W_\u3040-\u9fff]+", text)
    stems = (_stem(each) for each in words if each not in _IGNORED_WORDS)
    return frozenset([*pairs, *(_IDEA_OF.get(each, each) for each in stems)])


def _stem(word: str) -> str:
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^su])s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed|ion|ly)$", "", word)
    return re.sub(r"(?<=..)([a-z])\1$", r"\1", re.sub(r"(?<=...)e$", "", word))


_IGNORED_WORDS = frozenset(_IGNORED.split())
_IDEA_OF = {
    _stem(word): _stem(line.split()[0])
    for line in f"{_COMMON}\n{_SYNONYMS}".splitlines()
    for word in line.split()
}
_TROUBLE_IDEAS = frozenset(map(_stem, _TROUBLE.split()))
_COMMON_IDEAS = frozenset(_stem(line.split()[0]) for line in _COMMON.splitlines())
