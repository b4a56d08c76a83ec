import pytest

from sayso import SaysoError


def test_nodes_that_differ_elsewhere_agree_on_the_areas_that_they_share(make_node, tmp_path):
    lab, desk = make_node("lab"), make_node("desk")
    lab.claim("db", "port", 5432, area="ops.db")
    for value in (80, 443):
        lab.acting_as(f"agent{value}").claim("web", "port", value, area="ops.web")
    lab.pack(tmp_path / "shared.packet")
    desk.unpack(tmp_path / "shared.packet")
    desk.trust(lab.status().node)
    whole = lab.digest()
    desk.claim("editor", "is", "vim", area="local.desk")
    lab.claim("ops", "lead", "ann", area="ops")

    assert lab.digest().digest != desk.digest().digest
    assert lab.digest(area="ops.*") == desk.digest(area="ops.*") == whole
    assert (whole.believed, whole.contested) == (1, 1)
    assert desk.digest(area="*") == desk.digest()
    assert lab.digest(area="nothing") == make_node("new").digest()


@pytest.mark.parametrize("area", ["", "Ops", "ops.[a]"])
def test_a_malformed_pattern_is_refused(make_node, area):
    with pytest.raises(SaysoError, match="pattern"):
        make_node("lab").digest(area=area)
