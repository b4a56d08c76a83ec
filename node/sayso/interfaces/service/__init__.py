"""`sayso service`: has the user's service manager keep `sayso serve` running."""
