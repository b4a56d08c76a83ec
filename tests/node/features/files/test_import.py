from datetime import UTC, datetime

from tests.node.features.files.importers.reading import refusal
from tests.support import held

HEADER = "subject,predicate,value,actor\n"


def test_importing_a_file_twice_adds_nothing(node, save):
    sheet = save("claims.csv", HEADER + "a,p,1,x\na,p,1,x\na,p,2,x\na,p,1,y\nb,p,1,\n")
    first = node.import_file(sheet)
    emissions = node.status().emissions
    second = node.import_file(sheet)
    assert (first.imported, first.unchanged, second.imported, second.unchanged) == (4, 1, 0, 5)
    assert node.status().emissions == emissions


def test_a_row_replaces_only_its_own_actors_value(node, save):
    node.import_file(save("claims.csv", HEADER + "a,p,old,x\nb,p,old,y\n"))
    assert node.import_file(save("claims.csv", HEADER + "a,p,new,x\nb,p,new,x\n")).replaced == 1
    assert held(node) == [("a", "p", "new"), ("b", "p", None)]


def test_deleting_one_of_two_rival_rows_settles_them(node, save):
    node.import_file(save("claims.csv", HEADER + "a,p,1\na,p,2\n"))
    assert held(node) == [("a", "p", None)]
    result = node.import_file(save("claims.csv", HEADER + "a,p,2\n"))
    assert (result.imported, result.replaced, held(node)) == (0, 1, [("a", "p", "2")])


def test_a_note_in_a_sheet_replaces_no_other(node, save):
    node.note("First.", about="api")
    node.import_file(save("claims.csv", HEADER + "api,note,Second.\n"))
    assert held(node) == [("api", "note", "First."), ("api", "note", "Second.")]


def test_rows_about_the_past_and_the_future_leave_today_alone(make_node, clock, save):
    node = make_node("home", clock)
    node.claim("api", "owner", "moss")
    sheet = save(
        "claims.csv",
        "subject,predicate,value,valid_from,valid_until\n"
        "api,owner,ember,2020-01-01,2021-01-01\napi,owner,lumen,2026-02-01,\n",
    )
    assert node.import_file(sheet).imported == 2
    emissions = node.status().emissions
    node.import_file(sheet)
    assert (node.status().emissions, held(node)) == (emissions, [("api", "owner", "moss")])
    clock.advance(40 * 86_400)
    assert held(node) == [("api", "owner", "lumen")]


def test_every_optional_column_reaches_the_claim(node, save):
    sheet = (
        "subject,predicate,value,Actor,Area,Also,Method,Source,Confidence,Valid From,valid-until\n"
        "a,p,v,moss,ops,yes,probe,the wiki,90%,2020-01-01T00:00Z,2200-01-01T00:00Z\nb,p,v\n"
    )
    node.import_file(save("claims.csv", sheet), area="dev")
    [ground] = node.why("a", "p").proposals
    [seen] = ground.evidence
    assert (ground.signer.actor, ground.area) == ("moss", "ops")
    assert (seen.method, seen.source, seen.confidence) == ("probe", "the wiki", 90)
    assert ground.valid_from == datetime(2020, 1, 1, tzinfo=UTC)
    assert ground.valid_until == datetime(2200, 1, 1, tzinfo=UTC)
    assert [(b.area, b.many) for b in node.beliefs().beliefs] == [("ops", True), ("dev", False)]


def test_a_credential_is_not_repeated_and_is_signed_only_on_request(node, save):
    secret = "ghp_" + "a" * 36
    sheet = save("claims.csv", f"{HEADER}a,p,{secret}\n")
    assert secret not in refusal(node, sheet)
    assert node.import_file(sheet, allow_secret=True).imported == 1
