"""Sockets, TLS and supervision on trio. Writes to the store run in worker threads.

After each commit, `watcher.py` has `news.py` read the new rows once for all links. A link that is
up to date then handles pushes, plain acknowledgements and pings on the event loop, with no SQL, in
`Connection.step_without_store`. A request from the peer, a parcel, or a change such as a revocation
takes the ordinary step in a worker thread. Both paths use the same filters in `link_host.py`.
What peers acknowledge is saved for all links in one commit.
"""
