import re
from pathlib import Path

import sayso

STATIC = Path(sayso.__file__).parent / "interfaces" / "console" / "static"


def test_no_script_can_turn_text_into_markup_or_code():
    scripts = list(STATIC.rglob("*.js"))
    assert scripts
    sinks = r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|Function\("
    assert [each.name for each in scripts if re.search(sinks, each.read_text())] == []


def test_nothing_is_inline_and_nothing_comes_from_elsewhere():
    assert not re.search(
        r"<style|style=| on\w+=|<script(?![^>]* src=)", (STATIC / "index.html").read_text()
    )
    files = [each for each in STATIC.rglob("*") if each.is_file()]
    addresses = {url for each in files for url in re.findall(r"https?://[^\"]+", each.read_text())}
    assert addresses == {"http://www.w3.org/2000/svg"}
