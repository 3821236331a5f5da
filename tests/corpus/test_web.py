import gzip
import io
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow
import pyarrow.parquet
import pytest

from subword import SubwordError
from subword.corpus.reader import Corpus

TEXT, LINES = b"fig\nyam\n", ["fig", "yam"]


@pytest.fixture
def serve(monkeypatch):
    """Gives the address of a server that passes each request to `answer`."""
    for name in ("http_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.answer(self)

        do_HEAD = do_GET

        def send(self, body=TEXT, status=200, **headers):
            self.send_response(status)
            for name, value in {"Content_Length": len(body), **headers}.items():
                if value is not None:
                    self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

    def serve(answer):
        http.answer = answer
        return f"http://127.0.0.1:{http.server_port}"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield serve
        http.shutdown()


def texts(source, **options):
    return list(Corpus(source, **options).texts())


@pytest.mark.parametrize("length", [None, len(TEXT)])
def test_a_body_that_ends_early(serve, length):
    def answer(request):
        request.send(TEXT[:4], Content_Length=length if request.command == "GET" else len(TEXT))

    with pytest.raises(SubwordError, match="cut short"):
        texts(serve(answer) + "/a.txt")


@pytest.mark.parametrize("status", [401, 403, 429, 503])
def test_a_status_is_named(serve, status):
    with pytest.raises(SubwordError, match=f"answers {status}"):
        texts(serve(lambda request: request.send(status=status, Retry_After=0)) + "/a.txt")


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(serve, status):
    statuses = [status] * 3

    def answer(request):
        request.send(status=statuses.pop() if statuses else 200, Retry_After=0)

    assert texts(serve(answer) + "/a.txt") == LINES


def test_a_signed_url_is_sent_as_it_is_and_is_good_for_get_only(serve):
    def answer(request):
        is_signed = (request.command, request.path) == ("GET", "/a.txt?sig=a%2Fb%3D")
        request.send(status=200 if is_signed else 403)

    assert texts(serve(answer) + "/a.txt?sig=a%2Fb%3D") == LINES


def test_a_proxy_is_used(serve, monkeypatch):
    address = serve(lambda request: request.send(request.path.encode()))
    monkeypatch.setenv("HTTP_PROXY", address)
    assert texts(f"{address}/a.txt") == [f"{address}/a.txt"]


@pytest.mark.parametrize(("name", "layers"), [("a.txt.gz", 1), ("a.txt.gz", 2), ("a.txt", 1)])
def test_content_encoding_gzip(serve, name, layers):
    body = gzip.compress(TEXT if layers == 1 else gzip.compress(TEXT))
    address = serve(lambda request: request.send(body, Content_Encoding="gzip"))
    assert texts(f"{address}/{name}") == LINES


def test_only_a_stall_times_out(serve, monkeypatch):
    monkeypatch.setattr("subword.corpus.remote.STALL", 0.5)
    finished = threading.Event()

    def answer(request):
        request.send(b"", Content_Length=8)
        for _ in range(8 * (request.command == "GET")):
            if "stall" in request.path and finished.wait(20):
                return
            time.sleep(0.08)
            request.wfile.write(b"a")

    assert texts(serve(answer) + "/slow") == ["a" * 8]
    with pytest.raises(SubwordError, match="timed out"):
        texts(serve(answer) + "/stall")
    finished.set()


def test_parquet_is_read_by_ranges(serve):
    pyarrow.parquet.write_table(pyarrow.table({"text": LINES}), file := io.BytesIO())

    def answer(request):
        if request.command == "HEAD":
            return request.send(file.getvalue())
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        return request.send(file.getvalue()[first : last + 1], 206)

    assert texts(serve(answer) + "/a.parquet", field="text") == LINES


@pytest.mark.parametrize(
    "form",
    [
        "http://me:{0}@{1}/absent?key={0}#{0}",
        "http://me:{0}@{1}/hang up?key={0}",
        "http://me:{0}@{1}/latin?key={0}",
        "http://me:{0}@{1}/a.parquet?key={0}",
        "http://me:{0}@{1}/folder/",
        "http://me:{0}@{1}/a.txt?key={0}\n",
        "http://me:{0}@{1}x/a.txt",
        "zip://a.txt::http://me:{0}@{1}/absent?key={0}",
        "nonsense://me:{0}@{1}/a.txt",
    ],
)
def test_no_error_shows_a_secret(serve, form):
    def answer(request):
        if "hang" not in request.path:
            request.send(b"caf\xe9", 404 if "absent" in request.path else 200)

    secret = "hunter2"
    url = form.format(secret, serve(answer).removeprefix("http://"))
    with pytest.raises(SubwordError) as caught:
        texts(url, field="text")
    assert secret not in "".join(traceback.format_exception(caught.value))
    error = caught.value
    while error := error.__context__:
        assert secret not in repr(error)


def test_a_password_is_sent_but_not_shown(serve):
    address = serve(lambda request: request.send(request.headers["Authorization"].encode()))
    corpus = Corpus([address.replace("//", "//me:pw@") + f"/a?key={key}" for key in "12"])
    assert list(corpus.texts()) == ["Basic bWU6cHc="] * 2
    assert corpus.name == f"{address}/a and 1 more"
    assert "pw" not in repr(corpus.sources)
    assert len({source.stamp() for source in corpus.sources}) == 2
