"""The rules that lead from a claim to a belief. They cite the spec, and do no I/O."""
