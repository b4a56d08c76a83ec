"""Whom the node trusts, and the rules and ontology by which it judges."""
