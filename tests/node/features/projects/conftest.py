from tests.node.features.pulse.conftest import repo

__all__ = ["repo"]
