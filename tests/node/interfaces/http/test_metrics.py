import re

from sayso_router.errors import StoreError
from tests.node.interfaces.http.client import next_named, served
from tests.support import router_of, until


def scrape(client):
    answer = client.get("/metrics")
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples = dict(re.findall(r"^(\w+(?:\{.*\})?) (\S+)$", answer.text, re.MULTILINE))
    assert len(samples) == len(re.findall(r"^[^#]", answer.text, re.MULTILINE))
    assert all(f"# TYPE {each.partition('{')[0]} " in answer.text for each in samples)
    return {name: float(value) for name, value in samples.items()}


def test_figures_follow_the_node(node, agent, nobody):
    node.claim("db", "port", 1)
    nobody.post("status")
    figures = scrape(agent)
    assert figures['sayso_beliefs{status="believed"}'] == 1
    assert figures["sayso_emissions"] == node.status().emissions
    assert figures['sayso_http_responses_total{status="401"}'] == 1
    assert figures["sayso_hub"] == 0
    types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", agent.get("/metrics").text, re.MULTILINE))
    assert {name: kind for name, kind in types.items() if kind != "gauge"} == {
        "process_cpu_seconds_total": "counter",
        "sayso_emissions_stored_total": "counter",
        "sayso_http_responses_total": "counter",
    }


def test_a_hub_reports_its_links_and_comes_to_believe_nothing(make_node, caplog):
    caplog.set_level("INFO")
    hub, ada = make_node("hub"), make_node("ada")
    with served(hub, router_only=True, listen="127.0.0.1:0") as nobody:
        client = nobody.holding(hub.token_create("prometheus").token)
        ada.join(hub.invite(endpoints=[hub.status().listening]).ticket)
        up = f'sayso_link_up{{name="ada",node="{ada.id}"}}'
        with ada.serving(), client.events() as events:
            until(lambda: scrape(client)[up] == 1)
            ada.claim("db", "port", 1)
            while "proposal" not in next_named(events, "journal").data["kinds"]:
                pass
        until(lambda: scrape(client)[up] == 0)
        figures = scrape(client)
    logged = [each.facts for each in caplog.records if hasattr(each, "facts")]
    assert {"event": "link-up", "peer": ada.id, "code": None} in logged
    assert figures["sayso_hub"] == 1
    assert not [name for name in figures if "beliefs" in name or "pending" in name]
    assert hub.log(kind="adjudication").emissions == []


def test_health_fails_with_the_store_and_tells_no_path(node, nobody, monkeypatch):
    def broken():
        raise StoreError("corrupt", f"{node.home} is damaged")

    monkeypatch.setattr(router_of(node).journal, "tip", broken)
    answer = nobody.get("/healthz")
    assert answer.failure == (503, "corrupt")
    assert str(node.home) not in answer.text
