"""Tables derived from the journal: claims, verdicts, beliefs and search. All can be rebuilt.

Long work is a series of short transactions, each of which saves how far it has got. `updater.py`
has the steps, and `follower.py` decides which process takes them.

- After an edit of the policy, `stale.py` queues the claims that it affects. They are judged and
  folded in the order of their keys, a whole key at a time. A preview does the same on a copy.
- A rebuild fills a second set of tables and swaps them in. If the old ones are of no use, as after
  an upgrade, the new ones are built in place, and everything but the router waits for them.
- After an erasure, `search_renewal.py` replaces the search index.

A process holds `work.lock` while it does such work. If none does, the next reader finishes an edit
of the policy, and upkeep does the rest. A hook takes only the steps of upkeep.

These are still one transaction whatever their size: mending a damaged store, `compact`, folding a
key whose values depend on each other, dropping unused vectors at the end of a rebuild, adapting the
indexes of a store from release 1.0, raising its format, and tracing the emissions of a revoked key
or of a member who has left a group.

Only the table of vectors outlives a rebuild. A hub in PostgreSQL keeps its projection, which holds
only its operator's settings, in memory.
"""
