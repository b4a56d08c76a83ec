"""Stating things, and taking them back."""
