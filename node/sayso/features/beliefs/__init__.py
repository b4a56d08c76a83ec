"""Reading what the node believes, why, and what it believed before."""
