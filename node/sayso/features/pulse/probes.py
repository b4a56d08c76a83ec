"""Stores probes, records their findings, and lists the beliefs that those contradict.

A probe is kept in the node's settings, which nothing received can reach (spec/README.md, law 2).
"""

import json
from typing import Any, NamedTuple, cast

from sayso.common import times
from sayso.common.caller import working_folder
from sayso.core.claim_writer import emit
from sayso.core.context import Context
from sayso.core.drafts import make_draft, make_statement
from sayso.core.to_results import beliefs_on
from sayso.features.pulse import probe_runner
from sayso.features.pulse.probe_runner import ProbeCheck, ProbeFinding, agrees
from sayso.features.pulse.registry import SettingsNamespace
from sayso.features.pulse.results import Divergence, FailedProbe, Probe, ProbeKind, ProbeState
from sayso.features.pulse.signal_journal import PRIVATE_AREA
from sayso.rules.claims import Claim
from sayso_router.errors import SaysoError
from sayso_router.wire.emission import SKEW_MS

_MOST_PROBES = 64
# A finding that has not changed is recorded again only after this long.
_REPEAT_MS = 3_600_000
# What a state repeats of its probe. The target is left out, as a command may hold a secret.
_SHARED_FIELDS = ("subject", "predicate", "area", "found", "error", "checked")


class StoredProbe(NamedTuple):
    """What it last found is kept only in `observation`, so that erasing that leaves no copy."""

    subject: str
    predicate: str
    area: str | None
    record_in: str  # The area to which its findings are written.
    kind: ProbeKind
    target: list[str]
    folder: str
    observation: str | None = None
    error: str | None = None
    checked: int | None = None

    @property
    def check(self) -> ProbeCheck:
        return ProbeCheck(self.kind, self.target, self.folder)


def add_probe(
    context: Context, subject: str, predicate: str, area: str | None, given: dict[str, list[str]]
) -> Probe:
    """`given` has the target of each kind of probe that the caller named, which has to be one."""
    make_draft(make_statement(subject, predicate, None))  # Refuses what could not be recorded.
    if len(given) != 1:
        raise SaysoError("usage", "give one of: `-- COMMAND`, --process, --port, --http or --file")
    [(kind, target)], folder = given.items(), working_folder()
    if kind == "port":
        probe_runner.read_endpoint(target[0])
    elif kind == "http":
        probe_runner.require_url(target[0])
    elif kind == "file":
        target = [str(folder / target[0])]
    context.require_beliefs()
    belongs_to_project = area is None and context.scope.name is not None
    area = context.scope.area if belongs_to_project else area
    areas = area and context.area(area), context.area(area)
    stored = StoredProbe(subject, predicate, *areas, cast(ProbeKind, kind), target, str(folder))
    with context.router.db.writing():
        _settings(context).put(
            subject, predicate, *[area] * belongs_to_project, value=stored._asdict()
        )
        if len(_settings(context).all()) > _MOST_PROBES:
            raise SaysoError("too-many", f"the limit is {_MOST_PROBES} probes: remove one")
    return probe_result(context, stored)


def remove_probe(context: Context, subject: str, predicate: str) -> Probe:
    with context.projection.writing():
        areas = context.scope.area, *context.scope.earlier
        key = max((_key(context, subject, predicate, each) for each in areas), key=len)
        if (stored := _settings(context).get(*key)) is None:
            raise SaysoError("unknown-probe", "there is no such probe: see `sayso probe list`")
        _settings(context).put(*key, value=None)
        return probe_result(context, StoredProbe(**stored))


def move_probes(context: Context, old: str, new: str) -> None:
    """A project's probes follow its beliefs. Their findings still go where they went."""
    settings = _settings(context)
    for *key, area in settings.keys():  # noqa: SIM118
        if len(key) == 2 and area == old and not settings.get(*key, new):
            settings.put(*key, new, value=settings.get(*key, old) | {"area": new})
            settings.put(*key, old, value=None)


def stored_probes(context: Context) -> list[StoredProbe]:
    """Without those of other projects."""
    stored = (StoredProbe(**each) for each in _settings(context).all())
    return [
        p for p in stored if not (p.area and context.projects.is_elsewhere(p.area, context.scope))
    ]


def probe_result(context: Context, stored: StoredProbe) -> Probe:
    last = None if stored.error else _last_finding(context, stored)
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


def run_probes(context: Context, seconds: float) -> None:
    """They run outside any transaction, so one may be changed or removed meanwhile."""
    listed = stored_probes(context)
    if not listed:
        return
    findings = probe_runner.run_all([each.check for each in listed], seconds)
    with context.projection.writing():
        for ran, finding in zip(listed, findings, strict=True):
            key = _key(context, ran.subject, ran.predicate, ran.area)
            stored = _settings(context).get(*key)
            if stored and StoredProbe(**stored).check == ran.check:
                updated = _with_finding(context, StoredProbe(**stored), finding)
                _settings(context).put(*key, value=updated._asdict())


def failed_probes(context: Context) -> list[FailedProbe]:
    return [
        FailedProbe(
            subject=each.subject, predicate=each.predicate, error=each.error, area=each.area
        )
        for each in stored_probes(context)
        if each.error
    ]


def divergences(context: Context, *, just_run: bool) -> list[Divergence]:
    """Beliefs that the last findings contradict. Unless `just_run`, newer beliefs are left out."""
    stored = stored_probes(context)
    return [found for each in stored for found in _compare(context, each, just_run)[1]]


def probe_states(context: Context, *, just_run: bool) -> list[ProbeState]:
    return [_compare(context, each, just_run)[0] for each in stored_probes(context)]


def _compare(
    context: Context, stored: StoredProbe, just_run: bool
) -> tuple[ProbeState, list[Divergence]]:
    probe = probe_result(context, stored)
    shared = {name: getattr(probe, name) for name in _SHARED_FIELDS}
    if probe.found is None or probe.checked is None or stored.observation is None:
        unknown = "failed" if probe.error else "outdated" if probe.checked else "never-run"
        return ProbeState(**shared, state=cast(Any, unknown)), []
    # A belief that a fast clock dated ahead is not known to be newer than the finding.
    found, is_outdated, horizon = [], False, times.moment(context.router.now() + SKEW_MS)
    beliefs = beliefs_on(context, probe.subject, probe.predicate, probe.area)
    believed = (each for each in beliefs if each.status == "believed")
    confirmed = {each.area for each in believed if agrees(probe.kind, probe.found, each.value)}
    for area, belief in {each.area: each for each in beliefs if each.area not in confirmed}.items():
        contested, rivals = belief.status == "contested", [each.value for each in belief.dissent]
        if not just_run and probe.checked < belief.time <= horizon:
            is_outdated = True
        elif not (contested and all(agrees(probe.kind, probe.found, each) for each in rivals)):
            found.append(
                Divergence(
                    area=area,
                    subject=probe.subject,
                    predicate=probe.predicate,
                    believed=rivals if contested else belief.value,
                    contested=contested,
                    voices=belief.voices or sorted({v for d in belief.dissent for v in d.voices}),
                    stated=belief.time,
                    found=probe.found,
                    observation=stored.observation,
                    checked=probe.checked,
                )
            )
    state = "outdated" if is_outdated else "agrees" if beliefs else "no-belief"
    return ProbeState(**shared, state=cast(Any, "diverges" if found else state)), found


def _settings(context: Context) -> SettingsNamespace:
    return SettingsNamespace(context.router, "probe")


def _key(context: Context, subject: str, predicate: str, area: str | None) -> tuple[str, ...]:
    """Each project may have a probe of its own, beside the node's."""
    belongs_to_project = area and _settings(context).get(subject, predicate, area)
    return (subject, predicate, area) if area and belongs_to_project else (subject, predicate)


def _last_finding(context: Context, stored: StoredProbe) -> Claim | None:
    if stored.observation is None:
        return None
    rows = context.projection.index.by_id([bytes.fromhex(stored.observation)])
    return rows[0].live if rows else None


def _with_finding(context: Context, stored: StoredProbe, finding: ProbeFinding) -> StoredProbe:
    now = context.router.now()
    stored = stored._replace(error=finding.error, checked=now)
    if finding.value is None:
        return stored
    stated = make_statement(stored.subject, stored.predicate, finding.value)
    last = _last_finding(context, stored)
    if last and last.statement.agrees(stated) and 0 <= now - last.time < _REPEAT_MS:
        return stored
    try:
        drafted = make_draft(stated, "probe", stored.kind)
    except SaysoError:
        return stored._replace(error="its output looks like a credential, and was not recorded")
    area = context.area(stored.record_in)
    area = area if context.router.can_write(area) else PRIVATE_AREA  # A group's key is missing.
    observation = emit(context, "observation", area, drafted.content, ())
    return stored._replace(observation=observation.hex())
