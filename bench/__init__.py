"""Benchmarks. Each module with a `main` runs as `python -m bench.NAME`."""

import os

# The nodes that are measured link on loopback, which a proxy could not reach.
os.environ["no_proxy"] = f"127.0.0.1,{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}"
