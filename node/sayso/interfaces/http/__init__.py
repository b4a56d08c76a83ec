"""The HTTP interface: the API, its event stream, metrics and the console's files."""
