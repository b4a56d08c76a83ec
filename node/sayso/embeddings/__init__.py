"""The model that turns text into vectors. Only `model` and `matrix` need the extra's libraries."""
