"""Tables derived from the journal: claims, verdicts, beliefs and search. All can be rebuilt."""
