"""The rules of groups (spec/groups.md), free of I/O. Nodes are named by their ids in hex."""
