"""The present that sessions share (spec/pulse.md).

The hook that runs before every write loads these modules, so they import little.
"""
