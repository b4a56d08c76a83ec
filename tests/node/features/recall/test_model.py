"""Installing the model, and doing without it."""

import os
import shutil
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sayso import SaysoError
from tests.support import run, run_json

WEIGHTS = "model_quantized.onnx"


@pytest.fixture(autouse=True)
def installed(monkeypatch, tmp_path):
    """Where this test's own copy of the model goes."""
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models" / "all-MiniLM-L6-v2"


@pytest.fixture
def hub(model_files, monkeypatch, tmp_path):
    """Stands in for Hugging Face on loopback. It serves the files of the dictionary."""
    served = {each.name: each.read_bytes() for each in model_files.iterdir()}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            *_, revision, path = self.path.replace("onnx/", "").split("/")
            self.body = served.get(path, b"")
            self.send_response(200 if self.body else 404)
            self.send_header("X-Repo-Commit", revision)
            self.send_header("ETag", f'"{sha256(self.body).hexdigest()}"')
            self.send_header("Content-Length", str(len(self.body)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "client"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_without_a_model_recall_says_once_how_to_get_one(node, cli):
    node.note("Use pnpm here")
    first, second = (cli(node.home, "recall", "pnpm") for _ in range(2))
    assert "Use pnpm here" in first.out and first.out == second.out
    assert ("sayso model install" in first.err, second.err) == (True, "")


@pytest.mark.slow
def test_without_the_extra_everything_works_by_words(node, model_files, installed):
    shutil.copytree(model_files, installed)
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'onnxruntime', 'tokenizers']));"
        "from sayso.interfaces.cli import main; sys.exit(main(sys.argv[1:]))"
    )

    def bare(*arguments):
        command = [sys.executable, "-c", program, "--home", node.home, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert bare("note", "Use pnpm here").returncode == 0
    recalled, refused = bare("recall", "pnpm"), bare("model", "install")
    assert "Use pnpm here" in recalled.stdout and "sayso[embeddings]" in recalled.stderr
    assert refused.returncode == 1 and "sayso[embeddings]" in refused.stderr


@pytest.mark.parametrize("place", [WEIGHTS, f"onnx/{WEIGHTS}"])
def test_a_folder_stands_in_for_the_hub(node, cli, found, model_files, installed, tmp_path, place):
    source = shutil.copytree(model_files, tmp_path / "copy")
    (source / "onnx").mkdir()
    (source / WEIGHTS).rename(source / place)
    node.note("Use pnpm here")
    assert found("which package manager") == []
    assert cli.json(node.home, "model", "install", "--from", source)["indexed"] == 1
    assert found("which package manager") == ["Use pnpm here"]
    assert cli.json(node.home, "model", "remove")["indexed"] == 0
    assert (found("which package manager"), installed.exists()) == ([], False)


def test_a_wrong_folder_installs_nothing(node, model_files, installed, tmp_path):
    with pytest.raises(SaysoError, match=r"has no tokenizer\.json"):
        node.model_install(from_=tmp_path)
    source = shutil.copytree(model_files, tmp_path / "copy")
    (source / WEIGHTS).write_bytes(b"another model")
    with pytest.raises(SaysoError, match=f"{WEIGHTS} has the wrong checksum"):
        node.model_install(from_=source)
    assert not installed.exists() or list(installed.iterdir()) == []


@pytest.mark.parametrize("name", [WEIGHTS, "tokenizer.json"])
@pytest.mark.parametrize("harm", ["flipped", "cut", "deleted"])
def test_a_damaged_file_is_named_and_breaks_nothing(
    node, cli, save, model_files, installed, name, harm
):
    shutil.copytree(model_files, installed)
    data = (file := installed / name).read_bytes()
    file.unlink()
    if harm != "deleted":
        file.write_bytes(data[:9000] + (b"" if harm == "cut" else b"\xff" + data[9001:]))
    node.note("Use pnpm here")
    node.import_file(save("more.md", "Ship on Mondays"))
    assert node.similar().pairs == []
    for _ in range(2):
        printed = cli(node.home, "recall", "pnpm")
        assert "Use pnpm here" in printed.out and str(file) in printed.err
    [check] = [c for c in cli.json(node.home, "doctor")["checks"] if c["check"] == "model"]
    assert check["status"] == "warning" and name in check["text"]
    if harm == "cut":
        assert node.model_install(from_=model_files).indexed == 2


@pytest.mark.slow
def test_the_download_needs_no_node_and_is_done_once(hub, installed, tmp_path):
    assert run_json(tmp_path / "no-node", "model", "install")["indexed"] is None
    assert sorted(each.name for each in installed.iterdir()) == [WEIGHTS, "tokenizer.json"]
    hub.clear()
    assert run_json(tmp_path / "no-node", "model", "install")["installed"]


@pytest.mark.slow
@pytest.mark.parametrize(("body", "cause"), [(b"", "cannot fetch"), (b"<html>", "wrong checksum")])
def test_a_failed_download_leaves_nothing(hub, node, installed, body, cause):
    hub[WEIGHTS] = body
    assert cause in run(node.home, "model", "install", status=1).stderr
    assert list(installed.iterdir()) == []


@pytest.mark.slow
def test_running_the_model_writes_nothing_in_the_users_home(node, model_files, installed, tmp_path):
    """Its runtime would otherwise keep an id there, for reports to its maker."""
    shutil.copytree(model_files, installed)
    (user := tmp_path / "user").mkdir()
    kept = {n: v for n, v in os.environ.items() if not n.startswith(("ORT_", "XDG_", "CI"))}
    run(node.home, "note", "Use pnpm here", env=kept | {"HOME": str(user)})
    assert list(user.iterdir()) == []
