"""One folder for each feature. A feature never imports another.

`api.py` has the feature's class of `Node`'s methods, `results.py` what they return, and `text.py`
what the command line prints. Text for a model is in `prompt.py`. A result or a table that two
features share is in `core/results.py` or `core/text.py`.
"""
