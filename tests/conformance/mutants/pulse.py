"""Faults in the roster, holds and announcements."""

from sayso.features.pulse import signals
from tests.conformance.mutants.patching import mutant, returning

STORE = "sayso.features.pulse.signal_journal:SignalJournal"
CURRENT = "sayso.features.pulse.signals:current"


@mutant("PULSE-1", f"{STORE}.emit")
def leaves_the_session_out_of_a_presence(real, pulse, kind, owner, *arguments):
    return real(pulse, kind, owner._replace(session=None), *arguments)


@mutant("PULSE-2", "sayso_router.router:Router.emit")
def lets_a_release_expire_first(real, router, heading, *arguments):
    if heading.kind == "release":
        heading = heading._replace(expires=router.now() + 600_000)
    return real(router, heading, *arguments)


@mutant("PULSE-3", "sayso.features.pulse.signals:fault")
def counts_a_text_of_any_length(real, kind, content):
    if isinstance(content, dict):
        content = {key: it[:64] if isinstance(it, str) else it for key, it in content.items()}
    return real(kind, content)


@mutant("PULSE-4", f"{STORE}.current")
def counts_signals_within_the_skew_margin(real, pulse):
    found = signals.current(pulse.trust.unexpired(0, signals.KINDS).entries)
    return real(pulse)._replace(announcements=[it for it in found if it.kind == "announcement"])


@mutant("PULSE-5", CURRENT)
def heeds_only_releases(real, entries):
    return real(
        [it if it.kind == "release" else it._replace(joined_withdraws=None) for it in entries]
    )


@mutant("PULSE-6", CURRENT)
def lets_anyone_end_a_signal(real, entries):
    ended = {target for it in entries for target in it.withdraws}
    return [it for it in real(entries) if it.id not in ended]


@mutant("PULSE-7", "sayso.features.pulse.signals:listed_presences")
def shows_the_last_presence_to_arrive(real, found):
    return real([it._replace(time=order) for order, it in enumerate(found)])


@mutant("PULSE-8", f"{STORE}.current")
def keeps_the_holds_of_the_departed(real, pulse):
    found = signals.current(pulse.trust.unexpired(pulse._router.now(), signals.KINDS).entries)
    return real(pulse)._replace(holds=[it for it in found if it.kind == "hold"])


@mutant("PULSE-10", "sayso.features.pulse.trust_filter:TrustFilter.of")
def repeats_a_strangers_words(real, *arguments):
    return real(*arguments).replace("stranger", "trusted")


@mutant("PULSE-11", "sayso.features.pulse.overlap:meet")
def takes_a_glob_for_a_file(real, *holds):
    return real(*({**it, "shape": "file"} if it.get("shape") == "glob" else it for it in holds))


@mutant("PULSE-12", "sayso.features.pulse.overlap:meet")
def confuses_repositories(real, *holds):
    return real(*({**it, "repository": ["00" * 16]} for it in holds))


@mutant("PULSE-14", f"{STORE}.release")
def leaves_its_holds_behind(real, pulse, owner, ended):
    return real(pulse, owner, [it for it in ended if it.kind != "hold"])


@mutant("PULSE-15", "sayso.core.repositories:normal_origin")
def keeps_the_suffix_of_an_origin(real, url):
    return real(url) + ".git" * url.endswith(".git")


@mutant("PULSE-20", "sayso.features.pulse.signal_journal:_presence")
def tells_a_task_in_every_area(real, entry, area):
    return real(entry._replace(task_area=area), area)


returning("misses-a-dead-process", "PULSE-17", "sayso.common.agents:Process.is_running", True)
