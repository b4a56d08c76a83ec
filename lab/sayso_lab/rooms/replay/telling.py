"""Reads the camera's journal and the agents', and writes the page."""

import json
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from sayso import Node


def story(camera_home: Path, nodes: Mapping[str, Node]) -> dict[str, Any]:
    with Node(camera_home, role="operator") as camera:
        filmed = camera.log(kind="observation", all=True).emissions
    scene, *reels = (each.content["statement"]["value"] for each in filmed)
    frames = [frame for reel in reels for frame in reel]
    messages = [
        message
        for name, node in nodes.items()
        for message in _messages(name, node, [frame["journals"][name] for frame in frames])
    ]
    return {
        **scene,
        "frames": [{"agents": each["agents"], "things": each["things"]} for each in frames],
        "messages": sorted(messages, key=lambda each: each["tick"]),
    }


def _messages(name: str, node: Node, lengths: Sequence[int]) -> Iterator[dict[str, Any]]:
    """What one agent said, with the library's reading of each record that has one."""
    readable = (
        *node.plans(all=True).plans,
        *node.episodes(all=True).episodes,
        *node.mechanisms(all=True).mechanisms,
        *node.procedures(all=True).procedures,
    )
    views = {each.id: asdict(each) for each in readable}
    for entry in node.log(author="self", all=True).emissions:
        is_bare = entry.kind == "observation" and entry.content["method"] == "sensed"
        if entry.kind == "proposal" or is_bare:
            said = entry.content["statement"]
            is_record = said["predicate"].startswith("sayso.")
            kind = said["predicate"].removeprefix("sayso.") if is_record else "claim"
        elif entry.kind == "adoption":
            said, kind = {"subject": entry.content["procedure"]}, entry.kind
        else:
            continue
        view = views.get(entry.id)
        yield {
            "tick": bisect_left(lengths, entry.position),
            "from": name,
            "id": entry.id,
            "kind": kind,
            **({"subject": said["subject"], "view": view} if view else said),
        }


def page(stories: Sequence[Mapping[str, Any]]) -> str:
    html, style = _read("page.html"), _read("page.css")
    # The last of these starts the page, and uses the others.
    script = "\n".join(map(_read, ("address.js", "legend.js", "page.js")))
    # With no "<" in the data, nothing that an agent said can end the element that holds it.
    data = json.dumps(stories, separators=(",", ":"), default=str).replace("<", "\\u003c")
    return Template(html).substitute(
        style=style, script=script, data=data, style_hash=_hash(style), script_hash=_hash(script)
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
