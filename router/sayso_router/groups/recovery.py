"""Works out again what the groups of a salvaged store imply.

The operator's choices are both in the journal and in tables, and each makes up for the other.
"""

from collections.abc import Collection, Iterator, Mapping

from sayso_router.groups.keeper import Keeper
from sayso_router.router import Router
from sayso_router.store.groups import Following, Hosting, read_choice
from sayso_router.wire import bodies, cbor, names
from sayso_router.wire.groups import MAX_HEADS, MemberList

Choices = dict[tuple[str, str], Following | Hosting]
# For each node in hex, None if it is a member, and its heads, joined, if it is a leaver.
Voices = Mapping[str, str | None]


def _journalled(router: Router) -> Iterator[tuple[str, Following | Hosting, bool]]:
    """The kind of each choice, the choice, and whether it was to end that. Oldest first."""
    for entry in router.journal.written_here(router.node, names.GROUPS_AREA):
        if entry.kind in ("following", "hosting") and entry.body:
            fields = cbor.decode(entry.body[bodies.SALT_BYTES :])
            is_ended = fields.pop("is_ended")
            yield entry.kind, read_choice(entry.kind, fields), is_ended


def choices_in_journal(router: Router) -> Choices:
    """Those in force, by kind and area."""
    last = {(kind, each.area): (each, is_ended) for kind, each, is_ended in _journalled(router)}
    return {key: each for key, (each, is_ended) in last.items() if not is_ended}


class Recovery(Keeper):
    def run(
        self, broken: Collection[str], voices: Mapping[str, Voices], *, is_journal_whole: bool
    ) -> None:
        """`broken` names the tables that may have lost rows. `voices` are as they were, by area."""
        groups = self._router.groups
        was_garbled = self._restore_choices(broken, is_journal_whole)
        is_whole = is_journal_whole and not was_garbled and "followed" not in broken
        for area in sorted(self.table.areas()):
            self._read_records(area, is_whole=is_whole)
            if "group_links" in broken:
                hosting = self.table.hosting(area)
                leavers = self.records.roster(area, hosting.keeper).leavers if hosting else ()
                self.links.adopt(area, set(map(bytes.fromhex, leavers)))
        if "group_links" in broken or "own_grants" in broken:
            self.links.infer_own_grants()
        if not is_whole:
            groups.note_restored()
        for area, following in self.table.followed().items():
            if following.keeper == self._me and not following.has_left and area in voices:
                self._restate(area, voices[area])
        groups.settle()

    def _restore_choices(self, broken: Collection[str], is_journal_whole: bool) -> bool:
        """Makes the tables and the journal agree. Returns whether `followed` was wrong."""
        journalled, stored = choices_in_journal(self._router), self.table.choices()
        chosen = journalled
        if not is_journal_whole:  # Its last word on a group may be among what it has lost.
            tables = {"following": "followed", "hosting": "hosted"}
            chosen = {k: c for k, c in journalled.items() if k in stored or tables[k[0]] in broken}
            chosen |= {key: each for key, each in stored.items() if each}
        for (kind, area), each in stored.items():
            if not each or each != chosen.get((kind, area)):
                (self.table.unfollow if kind == "following" else self.table.unhost)(area)
        for key, each in journalled.items():
            if key not in chosen:
                self._choose(each, is_ended=True)
        for key, each in chosen.items():
            if each == journalled.get(key):
                self._apply_choice(each)
            else:
                self._choose(each)
        return any(stored.get(key) != each for key, each in chosen.items() if key[0] == "following")

    def _read_records(self, area: str, *, is_whole: bool) -> None:
        groups = self._router.groups
        if not (following := self.table.following(area)):
            groups.read_again(area)
            return
        progress = self.table.progress(area)
        # The lists of former keepers say which of their epochs may be sent (GRP-16).
        keepers = {each.keeper for _, each, _ in _journalled(self._router) if each.area == area}
        for keeper in (*sorted(keepers - {following.keeper}), following.keeper):
            self.table.follow(following._replace(keeper=keeper))
            groups.read_again(area)
        if is_whole:  # No record was news, so a keeper's invitations stay open.
            self.table.note(area, **progress._asdict())
        self._router.sealed_rows.open_again(area)

    def _restate(self, area: str, voices: Voices) -> None:
        """A keeper that has lost its last records would readmit a leaver, or cut off a member."""
        roster = self.records.roster(area, self._me)
        if not self.can_sign(roster):
            return
        for node, heads in voices.items():
            if heads is not None and not (
                node in roster.leavers and roster.heads(node) == set(heads.split())
            ):
                self.write_removal(area, node, heads.split()[:MAX_HEADS])
        members = {node: 1 for node, heads in voices.items() if heads is None}
        self.keep(area, MemberList(0, members, "", "", {}, (), ()))
