"""Deciding what the policy leaves open, by hand or with a reasoner."""
