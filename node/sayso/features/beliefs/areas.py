"""Lists the areas in use, with the names by which people know them."""

from sayso.common.caller import DEFAULT_AREA
from sayso.core.context import Context
from sayso.core.group_status import group_states
from sayso.features.beliefs.results import Area, Areas
from sayso_router.wire import names
from sayso_router.wire.groups import is_group_area

# A peer can make any number of areas.
_MOST_LISTED = 1000


def areas_in_use(context: Context) -> Areas:
    with context.reading():
        counts = {} if context.is_hub else context.projection.beliefs.counts_by_area()
        projects, stored = context.projects.names(), context.router.streams.areas()
        groups = {each.name for each in group_states(context)}
    areas = sorted(
        {DEFAULT_AREA, *counts, *projects, *groups}, key=lambda each: (-counts.get(each, 0), each)
    )
    listed = [
        Area(
            area=each,
            project=projects.get(each),
            group=root if (root := each.partition(".")[0]) in groups else None,
            beliefs=counts.get(each, 0),
        )
        for each in areas[:_MOST_LISTED]
    ]
    carried = [
        each
        for each in stored
        if not (names.is_local(each) or is_group_area(each) or each == names.NETWORK_AREA)
    ]
    return Areas(areas=listed, total=len(areas), carried=carried[:_MOST_LISTED])
