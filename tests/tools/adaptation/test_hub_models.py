"""Models by name, from a small hub on loopback."""

import hashlib
import json
import shutil
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

import subword
from subword import SubwordError, SubwordWarning
from subword.corpus.reader import Corpus
from subword.tools import adapt, save_model
from tests.support import published
from tests.support.tiny_bert import contents, write_tiny_bert

NAME = "someone/model"
LOST = "f" * 40


def digest(data):
    return hashlib.sha1(data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        if hub.statuses:
            return self.answer(hub.statuses.pop())
        route = path.partition(NAME)[2].strip("/") or "revision/main"
        if hub.main_is_lost and path.endswith("/revision/main"):
            return self.answer(200, json.dumps({"id": NAME, "sha": LOST}).encode())
        if LOST in route:
            return self.answer(404)
        kind, revision, *name = route.split("/", 2)
        commits = {digest(key.encode()): files for key, files in hub.revisions.items()}
        commit = revision if revision in commits else digest(revision.encode())
        if (files := commits.get(commit)) is None:
            return self.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        if kind == "revision":
            return self.answer(200, json.dumps({"id": NAME, "sha": commit}).encode())
        if kind == "tree":
            tree = [
                {"type": "file", "path": path, "size": len(data), "oid": digest(data)}
                for path, data in files.items()
            ]
            return self.answer(200, json.dumps(tree).encode())
        hub.asked.add(name[0])
        data = files[name[0]]
        return self.answer(200, data, {"X-Repo-Commit": commit, "ETag": digest(data)})

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return contents(write_tiny_bert(tmp_path_factory.mktemp("bert"), shard_size=1500))


@pytest.fixture
def hub(bert, monkeypatch, tmp_path):
    from huggingface_hub import hf_api

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.statuses, server.asked = dict(bert), [], set()
    server.revisions, server.main_is_lost = {"main": server.files}, False
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(hf_api.api, "endpoint", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def add_and_save(target, **options):
    tok = subword.load(NAME)
    tok.add_words(["abc"])
    save_model(tok, NAME, target, rows="predicted", **options)


def go_offline(tmp_path, *lost, listed=True):
    """The `hub` fixture undoes it. Without `listed`, the cache is as an older client leaves it."""
    constants.HF_HUB_OFFLINE = True
    for pattern in lost:
        max(tmp_path.glob(f"cache/*/snapshots/*/{pattern}")).unlink()
    if not listed:
        shutil.copytree(
            tmp_path / "cache", tmp_path / "old", ignore=shutil.ignore_patterns("trees")
        )
        constants.HF_HUB_CACHE = str(tmp_path / "old")


LAYERS = {
    "modules.json": b'[{"path": "", "type": "Transformer"}, {"path": "2_Dense", "type": "Dense"}]',
    "2_Dense/config.json": b"{}",
    "2_Dense/pytorch_model.bin": b"dense",
    "README.md": b"A model",
}


def test_the_whole_model_comes_and_no_more_is_downloaded(hub, tmp_path):
    stale = ["pytorch_model.bin", "onnx/model.onnx", "checkpoint-5/model.safetensors"]
    hub.files |= LAYERS | dict.fromkeys(stale, b"stale")
    with pytest.warns(SubwordWarning, match="onnx, pytorch_model.bin"):
        add_and_save("new")
    assert all(contents(tmp_path / "new")[name].startswith(LAYERS[name]) for name in LAYERS)
    assert hub.asked == set(hub.files) - set(stale)


def test_every_file_of_a_tokenizer_is_fetched(hub):
    files = {
        "chat_template.json": b'{"chat_template": "a"}',
        "additional_chat_templates/tools.jinja": b"b",
        "normalizer.json": b"{}",
    }
    hub.files |= files
    subword.load(NAME)
    assert hub.asked == {*files, "vocab.txt", "config.json", "tokenizer_config.json"}


def test_a_repository_with_only_pytorch_model_bin_is_refused(hub, tmp_path):
    hub.revisions["main"] = {k: v for k, v in hub.files.items() if "safetensors" not in k}
    hub.revisions["main"]["pytorch_model.bin"] = b"weights"
    with pytest.raises(SubwordError, match=f"^{NAME} has its weights as pytorch_model.bin"):
        add_and_save("new")
    assert not (tmp_path / "new").exists()


def test_a_folder_with_a_model_is_refused_before_the_download(hub, tmp_path):
    write_tiny_bert(tmp_path / "mine")
    with pytest.raises(SubwordError, match="overwrite=True"):
        add_and_save("mine")
    assert not any("safetensors" in name for name in hub.asked)


@pytest.mark.parametrize("listed", [True, False])
def test_offline_the_tokenizer_alone_is_no_model(hub, listed, tmp_path):
    subword.load(NAME)
    go_offline(tmp_path, listed=listed)
    with pytest.raises(SubwordError, match=f"only a part of {NAME}"):
        add_and_save("new")


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("lost", ["*.safetensors", "*.index.json", "config.json", "2_Dense/*.bin"])
def test_offline_a_part_of_a_model_is_refused(hub, lost, listed, tmp_path):
    hub.files |= LAYERS
    add_and_save("first")
    go_offline(tmp_path, lost, listed=listed)
    with pytest.raises(SubwordError, match=r"only a part|lacks"):
        add_and_save("new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("listed", [True, False])
def test_offline_a_whole_model_needs_no_readme(hub, listed, tmp_path):
    hub.files |= LAYERS
    add_and_save("first")
    go_offline(tmp_path, "README.md", listed=listed)
    add_and_save("new")
    card = tmp_path / "first/README.md"
    card.write_bytes(card.read_bytes().removeprefix(LAYERS["README.md"] + b"\n\n"))
    assert contents(tmp_path / "new") == contents(tmp_path / "first")


def test_offline_a_part_of_a_tokenizer_is_refused(hub, tmp_path):
    subword.load(NAME)
    go_offline(tmp_path, "tokenizer_config.json")
    with pytest.raises(SubwordError, match=r"without tokenizer_config\.json"):
        subword.load(NAME)


def test_errors_name_the_model_as_typed(hub):
    shard = min(name for name in hub.files if name.endswith(".safetensors"))
    hub.files[shard] = b"junk"
    with pytest.raises(SubwordError, match=f"^{NAME}.{shard} .*is damaged"):
        add_and_save("new")
    hub.revisions["bad"] = {"vocab.txt": b"a\n"}
    with pytest.raises(SubwordError, match=f"^{NAME}.vocab.txt has no line"):
        subword.load(NAME, revision="bad")


def test_a_tokenizer_keeps_to_the_weights_of_its_revision(hub, tmp_path):
    hub.revisions["v1"] = hub.files | {"README.md": b"first"}
    tok = adapt(NAME, Corpus.from_texts(["abc cab"] * 50), revision="v1").tokenizer
    tok.save("saved.json")
    save_model(subword.load("saved.json"), NAME, "new")
    save_model(tok, NAME, "again", revision="v1")
    assert contents(tmp_path / "new")["README.md"].startswith(b"first")
    assert contents(tmp_path / "again")["README.md"].startswith(b"first")
    with pytest.raises(SubwordError, match="another revision"):
        save_model(tok, NAME, "other", revision="main")


def test_a_revision_that_names_nothing_is_an_error(hub, tmp_path):
    with pytest.raises(SubwordError, match="has no revision 'v9'"):
        subword.load(NAME, revision="v9")
    local = write_tiny_bert(tmp_path / "local")
    with pytest.raises(SubwordError, match="is a path"):
        subword.load(local, revision="main")
    with pytest.raises(SubwordError, match="is a path"):
        save_model(subword.load(local), local, "new", revision="main")


@pytest.mark.parametrize("status", [401, 403, 429, 503])
def test_the_status_is_told_and_no_secret(hub, status, monkeypatch):
    url = constants.ENDPOINT.replace("://", "://me:" + "sesame@")
    monkeypatch.setattr(constants, "ENDPOINT", url)
    hub.statuses = [status] * 9
    with pytest.raises(SubwordError, match=f"status {status}") as caught:
        subword.load(NAME)
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_a_busy_hub_is_asked_again(hub):
    hub.statuses = [429, 503]
    assert subword.load(NAME).tokenize("ab") == ["a", "##b"]


def test_a_mirror_that_names_a_commit_it_lacks_gives_its_default_branch(hub, tmp_path):
    add_and_save("expected")
    shutil.rmtree(tmp_path / "cache")
    hub.main_is_lost = True
    add_and_save("new")
    go_offline(tmp_path)
    add_and_save("offline")
    expected = contents(tmp_path / "expected")
    assert contents(tmp_path / "new") == contents(tmp_path / "offline") == expected


def test_in_ci_a_hub_that_is_down_fails_the_parity_tests(hub, monkeypatch):
    monkeypatch.setenv("SUBWORD_TEST_NEEDS_ALL", "1")
    hub.statuses = [503] * 9
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as caught:
        published.folder("someone/unreachable")
    assert caught.type is pytest.fail.Exception


def test_a_token_that_cannot_be_sent_is_not_shown(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    monkeypatch.setenv("HF_TOKEN", "ses" + "ame\fx")
    with pytest.raises(SubwordError) as caught:
        subword.load(NAME)
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_chat_templates_come_along(hub, tmp_path):
    files = {"chat_template.jinja": b"a", "additional_chat_templates/tools.jinja": b"b"}
    hub.files |= files | {"normalizer.json": b"{}"}
    add_and_save("new")
    assert files.items() <= contents(tmp_path / "new").items()
    assert (tmp_path / "new/normalizer.json").exists()
