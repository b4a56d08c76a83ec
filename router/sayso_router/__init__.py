"""The router stores, verifies and forwards emissions. What to believe is for the node to decide.

This package is private to Sayso. Programs use `sayso.Node`.
"""
