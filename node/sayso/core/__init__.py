"""What more than one feature needs. Features meet only here."""
