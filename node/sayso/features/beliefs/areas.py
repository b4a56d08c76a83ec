"""Lists the areas in use, with the names by which people know them."""

from sayso.common.caller import DEFAULT_AREA
from sayso.core.context import Context
from sayso.core.group_status import group_states
from sayso.features.beliefs.results import Area, Areas

# A trusted peer can make any number of areas.
_MOST_LISTED = 1000


def areas_in_use(context: Context) -> Areas:
    with context.projection.reading():
        counts, projects = context.projection.beliefs.counts_by_area(), context.projects.names()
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
    return Areas(areas=listed, total=len(areas))
