"""The roster: who is awake, what they hold, and what they have announced."""

from sayso.core.context import Context
from sayso.features.pulse import machine as roster
from sayso.features.pulse.board import Board
from sayso.features.pulse.places import Places
from sayso.features.pulse.probes import divergences, failed_probes
from sayso.features.pulse.results import Roster
from sayso.features.pulse.sessions import owner_of, session_process, working_folder
from sayso.features.pulse.to_results import (
    announcement_result,
    hold_results,
    local_sessions,
    remote_sessions,
)

LISTED = 100


def current_repository(context: Context, places: Places | None = None) -> list[str]:
    return list((places or Places(context.router)).target(working_folder())["repository"])


def build_roster(context: Context, here: list[str], *, just_run: bool) -> Roster:
    board, process = Board(context.router), session_process(context)
    with context.projection.reading():
        present = board.present()
        others = {each.id for each in board.others_holds(present, owner_of(context), process)}
        mine = [each.id for each in present.holds if each.id not in others]
        holds = hold_results(context, board, reversed(present.holds), here, mine)
        said = [(each, board.regard(each)) for each in reversed(present.announcements)]
        sessions = local_sessions(context, board, present) + remote_sessions(
            context, board, present
        )
        return Roster(
            divergences=divergences(context, just_run=just_run),
            failed_probes=failed_probes(context),
            sessions=sorted(sessions, key=lambda s: (not s.you, not s.trusted, s.orphaned)),
            orphans=sum(each.orphaned for each in sessions),
            holds=sorted(holds, key=lambda h: (not h.trusted, h.you, not h.task, not h.here)),
            announcements=[
                announcement_result(context, s) for s, regard in said if regard == "trusted"
            ],
            vitals=roster.vitals(context.home.path),
            omitted=0,
            withheld=sum(regard == "stranger" for _, regard in said),
        )
