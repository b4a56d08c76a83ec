import pytest

from sayso import SaysoError


def refusal(act, *arguments, **options):
    with pytest.raises(SaysoError) as caught:
        act(*arguments, **options)
    return caught.value


def code(act, *arguments, **options):
    return refusal(act, *arguments, **options).code
