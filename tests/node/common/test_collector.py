import gc

import pytest

from sayso.common.collector import THRESHOLD, collecting_seldom


@pytest.mark.parametrize(("own", "inside"), [(700, THRESHOLD), (0, 0), (10**6, 10**6)])
def test_the_programs_own_threshold_comes_back(own, inside, request):
    before = gc.get_threshold()
    request.addfinalizer(lambda: gc.set_threshold(*before))
    gc.set_threshold(own)
    with pytest.raises(KeyError), collecting_seldom(), collecting_seldom():
        assert gc.get_threshold()[0] == inside
        raise KeyError
    assert gc.get_threshold() == (own, *before[1:])
