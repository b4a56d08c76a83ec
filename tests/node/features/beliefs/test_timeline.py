def test_the_timeline_counts_emissions_by_when_they_came(make_node, clock):
    node = make_node("lab", clock)
    node.beliefs()
    at_first = len(node.log(all=True).emissions)
    clock.advance(25)
    for value in "abc":
        node.observe("api", "status", value)
    clock.advance(15)
    found = node.timeline(spans=4)
    assert found.counts == [at_first, 0, 3, 0]
    assert (found.end - found.start).total_seconds() == 40
