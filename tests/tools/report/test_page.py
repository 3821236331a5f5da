import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from subword import BPE, ByteBPE, CharNGram, WordPiece
from subword.corpus.reader import Corpus
from subword.tools import stats, write_stats_page

LINES = [
    '<script>document.title="ran"</script> <wh & "quoted" <img src=x onerror=alert(1)>',
    "مرحبا بالعالم שלום 😀",
    "a\u202eb \x1b[2J</p></section>",
]
SHOWN = [*LINES[:2], r"a\u202eb \x1b[2J</p></section>"]
NAME = "</title><script>x</script>"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.samples, self.text = [], set(), [], ""
        self.in_sample = False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)
        if ("dir", "auto") in attrs:
            self.in_sample = True
            self.samples.append("")

    def handle_endtag(self, tag):
        self.in_sample &= tag != "p"

    def handle_data(self, data):
        self.text += data
        if self.in_sample:
            self.samples[-1] += data


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    first, *others = (
        k.train_from_iterator(LINES[:1]) for k in (BPE, ByteBPE, WordPiece, CharNGram)
    )
    reports = stats(first, Corpus.from_texts(LINES), compare=others, names=[NAME, "b", "c", "d"])
    path = tmp_path_factory.mktemp("page") / "report.html"
    write_stats_page(reports, path)
    return path


def check(page):
    assert page.samples == SHOWN * 4
    assert NAME in page.text
    assert page.tags.count("svg") == 3 * 4
    assert not {"script", "img", "link", "wh"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes


def test_text_stays_text_and_nothing_is_fetched(path):
    source = path.read_text(encoding="utf-8")
    check(Page(source))
    assert "url(" not in source


def test_a_browser_shows_the_same(path, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if browser is None:
        pytest.skip("needs Chromium on the PATH")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    picture = tmp_path / "page.png"
    outputs = ["--dump-dom", f"--screenshot={picture}", f"--user-data-dir={tmp_path / 'profile'}"]
    # Chromium hangs under the sanitizer that `make sanitize` preloads.
    plain = os.environ | {"LD_PRELOAD": ""}
    command = [browser, *flags, *outputs, path.as_uri()]
    shown = subprocess.run(command, env=plain, capture_output=True, check=True, timeout=120)
    check(Page(shown.stdout.decode()))
    # A blank page packs into about 3 kB.
    assert picture.stat().st_size > 10_000


def test_each_token_has_a_span_and_an_unknown_one_stands_out(tmp_path):
    tok = WordPiece.from_tokens(["[UNK]", "love", "##ly"])
    write_stats_page(stats(tok, Corpus.from_texts(["lovely x"])), tmp_path / "page.html")
    assert (
        '<span class="t0" title="love">love</span><span class="t1" title="##ly">ly</span> '
        '<span class="unknown" title="[UNK]">x</span>'
    ) in (tmp_path / "page.html").read_text(encoding="utf-8")
