"""Probes, and the beliefs that they contradict.

A probe is kept in the node's settings, where nothing that is received can reach (law 2).
"""

import json
from collections.abc import Sequence
from typing import NamedTuple, cast

from sayso import times
from sayso.facets import writing
from sayso.facets.base import operator_only, several
from sayso.facets.pulse.attending import working_folder
from sayso.facets.views import Views
from sayso.facets.writing import Writing
from sayso.pulse import probes
from sayso.pulse.probes import Check, Finding
from sayso.pulse.registry import Shelf
from sayso.results.pulse import Divergence, FailedProbe, Probe, ProbeKind, Probes
from sayso.rules.claims import Claim
from sayso_router.errors import SaysoError

_MOST_PROBES = 64
# A finding that has not changed is recorded again only after this long.
_REPEAT_MS = 3_600_000


class _Stored(NamedTuple):
    """What it last found is kept only in `observation`, so that erasing that leaves no copy."""

    subject: str
    predicate: str
    area: str | None
    record_in: str
    kind: ProbeKind
    target: list[str]
    folder: str
    observation: str | None = None
    error: str | None = None
    checked: int | None = None

    @property
    def check(self) -> Check:
        return Check(self.kind, self.target, self.folder)


class Probing(Views, Writing):
    @operator_only
    def probe_add(
        self,
        subject: str,
        predicate: str,
        command: Sequence[str] = (),
        *,
        process: str | None = None,
        port: str | None = None,
        http: str | None = None,
        file: str | None = None,
        area: str | None = None,
    ) -> Probe:
        """Add a local check of a belief, which `boot` runs.

        It takes the place of any probe of the same subject and predicate.

        Args:
            subject: What the belief is about.
            predicate: Which property of it.
            command: After `--`, a command whose trimmed output is the true value. It runs in this
                folder, without a shell.
            process: Finds up or down, by whether a program or script of this name is running.
            port: Finds up or down, by whether PORT or HOST:PORT takes a connection.
            http: Finds up or down, by whether this URL answers with a status below 400.
            file: Finds present or absent.
            area: Check only this area's belief, and record findings there. By default every
                area's is checked.
        """
        writing.draft(writing.statement(subject, predicate, None))
        folder = working_folder()
        given = {"process": process, "port": port, "http": http, "file": file}
        targets = {kind: [str(each)] for kind, each in given.items() if each}
        targets |= {"command": list(several(command))} if command else {}
        if len(targets) != 1:
            raise SaysoError(
                "usage", "give one of: `-- COMMAND`, --process, --port, --http or --file"
            )
        [(kind, target)] = targets.items()
        if kind == "port":
            probes.address(target[0])
        elif kind == "http":
            probes.require_url(target[0])
        elif kind == "file":
            target = [str(folder / target[0])]
        areas = area and self._area(area), self._area(area)
        stored = _Stored(subject, predicate, *areas, cast(ProbeKind, kind), target, str(folder))
        with self._router.db.writing():
            self._probes.put(subject, predicate, value=stored._asdict())
            if len(self._probes.all()) > _MOST_PROBES:
                raise SaysoError("too-many", f"the limit is {_MOST_PROBES} probes: remove one")
        return self._probe(stored)

    @operator_only
    def probe_remove(self, subject: str, predicate: str) -> Probe:
        """Remove a probe.

        Args:
            subject: What its belief is about.
            predicate: Which property of it.
        """
        with self._projection.writing():
            stored = self._probes.get(subject, predicate)
            if stored is None:
                raise SaysoError("unknown-probe", "there is no such probe: see `sayso probe list`")
            self._probes.put(subject, predicate, value=None)
            return self._probe(_Stored(**stored))

    def probe_list(self) -> Probes:
        """List the probes, and what each last found."""
        with self._projection.reading():
            return Probes(probes=[self._probe(each) for each in self._stored_probes()])

    @property
    def _probes(self) -> Shelf:
        return Shelf(self._router, "probe")

    def _stored_probes(self) -> list[_Stored]:
        return [_Stored(**each) for each in self._probes.all()]

    def _last_finding(self, stored: _Stored) -> Claim | None:
        if stored.observation is None:
            return None
        rows = self._projection.index.by_id([bytes.fromhex(stored.observation)])
        return rows[0].live if rows else None

    def _probe(self, stored: _Stored) -> Probe:
        last = None if stored.error else self._last_finding(stored)
        return Probe(
            subject=stored.subject,
            predicate=stored.predicate,
            area=stored.area,
            kind=stored.kind,
            target=stored.target,
            found=json.loads(last.statement.value) if last else None,
            error=stored.error,
            checked=times.optional_moment(stored.checked),
        )

    def _run_probes(self, seconds: float) -> None:
        """They run outside any transaction, so one may be changed or removed meanwhile."""
        listed = self._stored_probes()
        if not listed:
            return
        findings = probes.run_all([each.check for each in listed], seconds)
        found = {each[:2]: (each.check, it) for each, it in zip(listed, findings, strict=True)}
        with self._projection.writing():
            for stored in self._stored_probes():
                check, finding = found.get(stored[:2], (None, None))
                if finding and check == stored.check:
                    updated = self._with_finding(stored, finding)
                    self._probes.put(*stored[:2], value=updated._asdict())

    def _with_finding(self, stored: _Stored, finding: Finding) -> _Stored:
        now = self._router.now()
        stored = stored._replace(error=finding.error, checked=now)
        if finding.value is None:
            return stored
        stated = writing.statement(stored.subject, stored.predicate, finding.value)
        last = self._last_finding(stored)
        if last and last.statement.agrees(stated) and now - last.time < _REPEAT_MS:
            return stored
        try:
            drafted = writing.draft(stated, "probe", stored.kind)
        except SaysoError:
            return stored._replace(error="its output looks like a credential, and was not recorded")
        observation = self._emit_withdrawing("observation", stored.record_in, drafted.content, ())
        return stored._replace(observation=observation.hex())

    def _failed_probes(self) -> list[FailedProbe]:
        return [
            FailedProbe(subject=each.subject, predicate=each.predicate, error=each.error)
            for each in self._stored_probes()
            if each.error
        ]

    def _divergences(self, *, just_run: bool) -> list[Divergence]:
        """By the last findings. An old one says nothing against a belief stated since."""
        found = []
        for stored in self._stored_probes():
            probe = self._probe(stored)
            if probe.found is None or probe.checked is None or stored.observation is None:
                continue
            beliefs = self._beliefs_on(probe.subject, probe.predicate, probe.area)
            fitting = {
                each.area
                for each in beliefs
                if each.status == "believed" and probes.agrees(probe.kind, probe.found, each.value)
            }
            for area, belief in {each.area: each for each in beliefs}.items():
                if area in fitting or not (just_run or belief.time <= probe.checked):
                    continue
                contested = belief.status == "contested"
                rivals = [each.value for each in belief.dissent]
                if contested and all(probes.agrees(probe.kind, probe.found, v) for v in rivals):
                    continue
                found.append(
                    Divergence(
                        area=area,
                        subject=probe.subject,
                        predicate=probe.predicate,
                        believed=rivals if contested else belief.value,
                        contested=contested,
                        voices=belief.voices
                        or sorted({v for d in belief.dissent for v in d.voices}),
                        stated=belief.time,
                        found=probe.found,
                        observation=stored.observation,
                        checked=probe.checked,
                    )
                )
        return found
