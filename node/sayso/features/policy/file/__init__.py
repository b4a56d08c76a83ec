"""The local policy as a TOML file. `schema.json` says what one may hold."""
