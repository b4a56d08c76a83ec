import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sayso.embeddings import download, files
from sayso.interfaces.setup import model
from tests.node.interfaces.setup.homes import tree
from tests.support import PATIENCE


@pytest.fixture
def setup(user, cli, tmp_path):
    return lambda *arguments, home="node": cli.json(tmp_path / home, "setup", *arguments)


@pytest.fixture
def downloads(model_files, monkeypatch):
    """The paths that were asked for. The download itself is tested with `model install`."""
    asked = []

    def copy(repository, revision, path, folder, report):
        asked.append(path)
        return Path(shutil.copy(model_files / path.rpartition("/")[2], folder))

    monkeypatch.setattr(download, "download", copy)
    return asked


def test_it_is_fetched_once_and_goes_with_the_last_setup(setup, downloads, cli, tmp_path):
    assert setup("cursor", "--no-model")["model"] == "unchanged"
    cli(tmp_path / "node", "note", "Indent with tabs")
    assert setup("codex", "--print")["model"] == "fetched" and downloads == []
    assert setup("codex")["model"] == "fetched"
    recalled = cli(tmp_path / "node", "recall", "whitespace style")
    assert ("Indent with tabs" in recalled.out, recalled.err) == (True, "")
    again = setup("claude-code", home="second")
    assert "model" not in "".join(again["remarks"]) and len(downloads) == 2
    assert setup("codex", "--undo")["model"] == "kept"
    assert setup("claude-code", "--undo", home="second")["model"] == "kept"
    assert setup("cursor", "--undo", "--print")["model"] == "removed" and files.is_installed()
    assert setup("cursor", "--undo")["model"] == "removed"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_model_that_the_user_installed_stays(setup, downloads, model_files, is_damaged):
    shutil.copytree(model_files, files.folder())
    if is_damaged:
        (files.folder() / "tokenizer.json").write_text("damaged")
    setup("codex")
    setup("codex", "--undo")
    assert files.is_installed() and len(downloads) == is_damaged


def test_a_failed_download_is_reported_and_leaves_nothing(setup, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "download", lambda *arguments: tmp_path / "nothing")
    done = setup("codex")
    assert done["model"] == "failed" and "sayso model install" in done["warnings"][0]
    assert not (tmp_path / "cache").exists()


def test_without_the_extra_there_is_one_hint(setup, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    done = setup("codex")
    assert (done["model"], done["warnings"]) == ("no-extra", [])
    assert sum("sayso[embeddings]" in each for each in done["remarks"]) == 1
    assert not (tmp_path / "cache").exists()


@pytest.mark.slow
def test_a_download_that_hangs_is_given_up(checked_user, tmp_path):
    program = (
        # On a busy machine, loading the client would itself take longer than the stall.
        "from huggingface_hub import hf_hub_download; import sayso.embeddings.download;"
        f"import sys, {model.__name__} as model; model.STALLED_SECONDS = 2;"
        "from sayso.interfaces.cli import main; sys.exit(main(['setup', 'codex']))"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        hub = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        hub["HF_HOME"] = str(tmp_path / "client")
        printed = subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | hub, text=True, timeout=PATIENCE
        )
    assert "got nothing for 2 seconds" in printed and "Set up codex." in printed
    # On a busy machine the abandoned thread may still be making its folders.
    assert not any(tree(tmp_path / "cache").values())
