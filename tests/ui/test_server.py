"""The server's guards and limits."""

import json
import os
import signal
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest

from tests.ui.drive import serving
from zstgan import Style
from zstgan.runtime.settings import Settings
from zstgan.ui.choices import Choices
from zstgan.ui.command import Commands
from zstgan.ui.models import FLOWER
from zstgan.ui.server import listen
from zstgan.ui.uploads import MOST_UPLOAD_BYTES, Forgotten, Uploads

POPPY = {"kind": "class", "value": "corn poppy"}
TOKEN = str(UUID(int=1))
UPLOAD = f"/api/upload/{TOKEN}"


def ask(server, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")


def upload(server, **headers):
    return ask(server, f"{UPLOAD}?name=rose.jpg", FLOWER.read_bytes(), **headers)


@pytest.fixture(scope="module")
def token(server):
    upload(server)
    return TOKEN


def preview(server, choices):
    question = {"choices": {"model": "flowers", "target": POPPY} | choices, "side": 100}
    return ask(server, "/api/preview", json.dumps(question))


def test_it_listens_on_this_machine_alone_and_names_a_taken_port(cli):
    with listen(0) as listener:
        host, port = listener.getsockname()
        ending = cli("serve", "--port", port)
    assert (listener.family, host) == (socket.AF_INET, "127.0.0.1")
    assert ending.returncode == 1 and "already in use. Choose another --port" in ending.stderr


def test_a_missing_extra_names_the_line_that_installs_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    ending = cli("serve")
    assert ending.returncode == 1 and 'pip install ".[ui]"' in ending.stderr


def test_other_hosts_and_other_sites_are_refused(server):
    assert ask(server, "/", Host=f"localhost:{server.port}")[0] == 200
    assert ask(server, "/", Host=f"site.invalid:{server.port}")[0] == 400
    assert upload(server, Origin=server.address.rstrip("/"))[0] == 200
    for origin in ("http://site.invalid", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert ask(server, f"{UPLOAD}?name=a.jpg", b"", Origin=origin)[0] == 403


def test_it_serves_and_reads_no_other_file(server, token):
    for path in ("/../server.py", "/%2e%2e/server.py", f"/{token}/rose.jpg", f"/{FLOWER}"):
        assert ask(server, path)[0] == 404
    example = {"kind": "like", "value": str(FLOWER)}
    for choices in ({"photo": str(FLOWER)}, {"photo": token, "target": example}):
        assert preview(server, choices)[0] == 410
    assert ask(server, "/api/runs", "{}")[0] == 404


@pytest.mark.parametrize("name", ["", "..", ".", "../a.jpg", "a/b.jpg", "a%00.jpg"])
def test_an_upload_has_a_plain_name(server, name):
    status, message = ask(server, f"{UPLOAD}?name={name}", b"")
    assert status == 400 and "not a file's name" in message


@pytest.mark.parametrize(
    ("path", "size"), [(f"{UPLOAD}?name=a.jpg", MOST_UPLOAD_BYTES + 1), ("/api/preview", 2 * 10**6)]
)
def test_a_large_request_is_refused_unread(server, path, size):
    assert ask(server, path, b"", **{"Content-Length": str(size)})[0] == 413


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"strength": 2}, "The strength must be from 0 to 1"),
        ({"target": {"kind": "class", "value": "corn popy"}}, "The nearest are 'corn poppy'"),
        ({"marks": {"edits": [[900, 900, 9, 9]]}}, "Cannot use rose.jpg: The box"),
        ({"marks": {"edits": [{"points": [[0, 0]], "width": 5000, "erases": True}]}}, "Nothing is"),
        ({"model": "/"}, "has no model"),
        ({"target": {"kind": "file", "value": "a.json"}}, "target.kind"),
        ({"target": {"kind": "text", "value": "not red"}}, "cannot follow 'not red'"),
    ],
)
def test_bad_choices_are_explained(server, token, change, cause):
    choices = {"model": "flowers", "photo": token, "target": POPPY} | change
    wish = json.dumps({"kind": "result", "first": choices, "others": []})
    for status, message in (preview(server, choices), ask(server, "/api/download/1", wish)):
        assert status == 400 and cause in message


def test_closing_the_terminal_removes_the_uploads(tmp_path):
    default_hangup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}  # Also under nohup.
    with serving("flowers-small", env=os.environ | {"TMPDIR": str(tmp_path)}, **default_hangup) as server:
        upload(server)
        assert [path.name for path in tmp_path.rglob("*.jpg")] == ["rose.jpg"]
        server.process.send_signal(signal.SIGHUP)
        server.process.wait(30)
    assert not list(tmp_path.glob("zstgan-*"))


def test_the_upload_that_was_used_longest_ago_makes_room():
    def add(name):
        with uploads.new(name, name) as path:
            path.touch()
        return name, path

    with closing(Uploads(most_bytes=2 * 10**7)) as uploads:
        (first, _), (second, second_path) = add("a.jpg"), add("b.jpg")
        uploads.path(first)
        add("c.jpg")
        assert uploads.path(first).exists() and not second_path.parent.exists()
        with pytest.raises(Forgotten):
            uploads.path(second)


@pytest.mark.parametrize(("example", "option"), [("lily.jpg", "--like lily.jpg"), ("image.heic", "--style")])
def test_an_example_with_the_photos_name_goes_by_its_style_file(example, option):
    choices = Choices(model="flowers", photo="image.heic", target={"kind": "like", "value": example})
    commands = Commands.of(choices, [Settings()], Style(np.ones(3, np.float32), "space", "label"), [], Path)
    assert option in commands.lines[0]
    assert Path(commands.results[0]).suffix == ".jpg"
