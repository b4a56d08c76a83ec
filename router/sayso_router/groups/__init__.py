"""Groups in the router (spec/groups.md). `Router.groups` is a `coordinator.Groups`."""
