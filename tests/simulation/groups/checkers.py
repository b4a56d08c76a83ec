"""What has to be true of a group's run. No checker shares code with a node."""

from math import inf

from tests.simulation.groups.history import History, epoch_name, plaintext
from tests.simulation.groups.record import NAME


def check(record):
    """Every complaint, under its checker's name."""
    return [f"{each.__name__}: {complaint}" for each in CHECKERS for complaint in each(record)]


def membership(record):
    """Whoever was admitted is a member, unless it was removed or left. Then it is not."""
    history, members = History(record), _members(record)
    for name in record.ids:
        lists, removals = (
            _lasting(record, history, history.lists_of(name)),
            history.removals_of(name),
        )
        if lists and not removals and name not in members:
            yield f"{name} was admitted and never removed, but is no member"
        if _in_force(record, history, name) and name in members:
            yield f"{name} was removed, but is a member"
        joined = max((each.moment for each in record.joins if each.machine == name), default=0)
        if name in members - {record.keeper} and not joined:
            yield f"{name} was never invited, but is a member"


def agreement(record):
    """Members have the same members and the same beliefs."""
    keepers = record.outlooks[record.keeper]
    for name in sorted(keepers.members & record.outlooks.keys()):
        own = record.outlooks[name]
        if own.members != keepers.members:
            yield f"{name} has the members {sorted(own.members)}, not {sorted(keepers.members)}"
        if differences := own.beliefs.items() ^ keepers.beliefs.items():
            yield f"{name} and the keeper differ on {sorted({key for key, _ in differences})}"


def expectation(record):
    """The claims that support a member's beliefs are those that the users' own acts leave."""
    history, members = History(record), _members(record)
    verdicts = {each: _should_count(record, history, each) for each in record.said if each.value}
    names = sorted(members & record.outlooks.keys())
    # An epoch is lost if only leavers have it, and a keeper that has since lost its store.
    secrets = {seal: secret for e in names for seal, secret in record.outlooks[e].secrets.items()}
    held = {epoch_name(k) for k, sent in history.epochs_for(secrets) if sent.id in record.survivors}
    lost = {each.id for each in history.sealed if each.content["epoch"] not in held}
    for name in names:
        supported = {
            (*key, each)
            for key, (_, value, dissent) in record.outlooks[name].beliefs.items()
            for each in {value, *dissent} - {None}
        }
        for claim, should in verdicts.items():
            does = (claim.area, claim.subject, claim.value) in supported
            if should is not None and does != (should and claim.id not in lost):
                yield f"{name} {'counts' if does else 'does not count'} {claim.value!r}"
        for *_, value in supported - {(e.area, e.subject, e.value) for e in verdicts}:
            yield f"{name} counts {value!r}, which no member claimed"


def _should_count(record, history, claim):
    """None where that depends on what died with a disk, or on where a revocation was cut."""
    endings = {each.id for each in record.said if claim.id in each.ends}
    if any(each.victim == claim.machine for each in record.thefts):
        return None
    is_lasting = None if endings or claim.id in record.forgotten else True
    if claim.machine in _members(record):
        return False if endings - record.forgotten else is_lasting
    removals, in_force = (
        history.removals_of(claim.machine),
        _in_force(record, history, claim.machine),
    )
    is_late = all(each.moment < record.written[claim.id].moment for each in removals)
    if is_late or any(not each.content["heads"] for each in in_force):
        return False
    is_kept = any(claim.id in each.known for each in in_force)
    return is_lasting if is_kept and all(e.content["heads"] for e in removals) else None


def writing(record):
    """Every member can write in the end, the keeper among them."""
    for name in sorted(_members(record) | {record.keeper}):
        if not record.last_words.get(name):
            outlook = record.outlooks.get(name)
            yield f"{name} cannot write: {outlook.obstacle if outlook else 'it has no group'}"


def leavers(record):
    """No key that a leaver could get opens what was sealed by one who had heard of its removal."""
    history = History(record)
    for name in record.ids:
        for removal in history.removals_of(name):
            end = history.ended_at(removal)
            epochs = {
                k for k, sent in history.epochs_for(record.secrets[name]) if sent.moment < end
            }
            for each in history.sealed:
                has_heard = each.machine and removal.id in each.known
                if has_heard and each.moment < end and plaintext(each, epochs):
                    yield f"{name} can open {each}, sealed after {removal}"


def outsiders(record):
    """A node that never was a member can get no key, and no file of its has a claim's text."""
    history, invited = History(record), {record.keeper, *(each.machine for each in record.joins)}
    for name in record.ids:
        if name not in invited or not history.lists_of(name):
            for sent in {str(each) for _, each in history.epochs_for(record.secrets[name])}:
                yield f"{name} never was a member, and gets a key from {sent}"
            yield from _legible(record, record.files[name], f"{name}'s files", f"{NAME}.")


def wires(record):
    """No claim's text and no inner area is in any byte that was sent."""
    yield from _legible(record, record.wires, "what was sent", NAME)


def _legible(record, data, place, area):
    texts = {area, *(text for e in record.said if e.value for text in (e.subject, e.value))}
    return [f"{each!r} is in {place}" for each in sorted(texts) if each.encode() in data]


def thieves(record):
    """Nobody who knows of a revocation gives its thief an epoch that was begun in that knowledge.

    And the group does end with such an epoch, unless the thief lacks the last one anyway.
    """
    history = History(record)
    begun = {each.content["epoch"]: each for each in reversed(history.lists)}
    last = {e.content["epoch"] for e in history.sealed if e.id in record.last_words.values()}
    for theft in record.thefts:
        news = {each.id for each in history.revocations_of(theft.key)}
        safe = {name for name, first in begun.items() if news & first.known}
        loot = [(epoch_name(key), sent) for key, sent in history.epochs_for(theft.secrets)]
        for name, sent in loot:
            if name in safe and news & sent.known:
                yield f"{theft.victim}'s thief gets the epoch of {begun[name]} from {sent}"
        for name in (last - safe) & {*map(epoch_name, theft.epochs), *dict(loot)}:
            yield f"{theft.victim}'s thief has the last epoch, that of {begun[name]}"


def quiet(record):
    """In the end nobody writes anything, or sends any body, even on a new connection."""
    yield from record.noise


CHECKERS = (
    *(membership, agreement, expectation, writing),
    *(leavers, outsiders, wires, thieves, quiet),
)


def _members(record):
    return record.outlooks[record.keeper].members


def _lasting(record, history, emissions):
    """Those that reached the hub, and kept their standing."""
    return [e for e in emissions if e.id in record.survivors and not history.cancelled_at(e)]


def _in_force(record, history, name):
    removals = _lasting(record, history, history.removals_of(name))
    return [each for each in removals if history.ended_at(each) == inf]
