import functools
import gzip
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from subword import SubwordError
from subword.corpus.reader import Corpus


@pytest.fixture
def folder(tmp_path):
    for name in ["b.txt", "a.txt", "sub/c.txt", "d[1].md", ".hidden", ".git/e.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    return tmp_path


@pytest.fixture
def server(folder):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def texts(source, **options):
    return list(Corpus(source, **options).texts())


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_folders_and_globs_are_sorted_and_lists_are_not(folder, prefix):
    root = prefix + folder.as_posix()
    assert texts(root) == ["a.txt", "b.txt", "d[1].md", "sub/c.txt"]
    assert texts(f"{root}/*.txt") == ["a.txt", "b.txt"]
    assert texts([f"{root}/b.txt", f"{root}/a.txt", f"{root}/b.txt"]) == ["b.txt", "a.txt", "b.txt"]
    assert texts(f"{root}/d[1].md") == ["d[1].md"]


def test_a_recursive_glob_reads_each_file_once(folder):
    assert texts(folder / "**") == texts(folder)


def test_a_link_to_a_folder_above_is_not_walked(folder):
    (folder / "sub/up").symlink_to(folder)
    assert len(texts(folder)) == 4


@pytest.mark.parametrize("name", ["absent.txt", "*.absent", "empty"])
def test_nothing_to_read_is_found_at_once(folder, name):
    (folder / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match=name.lstrip("*")) as caught:
        Corpus([folder / "a.txt", folder / name])
    assert isinstance(caught.value, SubwordError)


def test_text_in_place_of_a_path():
    with pytest.raises(SubwordError, match="train_from_iterator"):
        Corpus(["the first line\n"])
    with pytest.raises(SubwordError, match="empty list"):
        Corpus([])
    with pytest.raises(TypeError):
        Corpus(7)


def test_a_compressed_file_on_the_web(folder, server):
    (folder / "f.jsonl.gz").write_bytes(gzip.compress(b'{"text": "fig"}\n'))
    assert texts([f"{server}/f.jsonl.gz?v=1", f"{server}/a.txt"], field="text") == ["fig", "a.txt"]
    with pytest.raises(FileNotFoundError, match=r"absent\.txt: it is not there"):
        texts(f"{server}/absent.txt?key=secret")


def test_an_unknown_protocol():
    with pytest.raises(SubwordError, match="nonsense"):
        Corpus("nonsense://a.txt")


@pytest.mark.parametrize("name", ["texts/", "texts/*.gz"])
def test_a_web_folder_is_not_read_as_its_index_page(server, name):
    with pytest.raises(SubwordError, match="give each file's URL"):
        Corpus(f"{server}/{name}")


def test_parquet_from_a_server_that_sends_only_whole_files(folder, server):
    parquet = pytest.importorskip("pyarrow.parquet")
    table = pytest.importorskip("pyarrow").table({"text": [str(n) for n in range(30_000)]})
    parquet.write_table(table, folder / "a.parquet")
    assert texts(f"{server}/a.parquet", field="text") == table["text"].to_pylist()


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_a_folder_that_exists_is_not_a_pattern(tmp_path, prefix):
    for name in ("top/data[v2]", "top/data2"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.txt").write_text(name)
    root = prefix + tmp_path.as_posix()
    for pattern in ("top/data[v2]/*.txt", "*/data[v2]/*.txt", "top/data[v2]"):
        assert texts(f"{root}/{pattern}") == ["top/data[v2]"]
    assert texts(f"{root}/top/data[12]/*.txt") == ["top/data2"]
