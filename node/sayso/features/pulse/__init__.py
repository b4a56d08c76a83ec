"""The pulse: which sessions are running, what they hold and what they announce (spec/pulse.md).

The hook that runs before every write loads these modules, so they import little.
"""
