import bz2
import gzip
import io
import lzma
import random
import tarfile
import tracemalloc
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError
from subword._kernels.base.utf8_check import count_lines_if_valid
from subword.corpus.reader import Corpus
from subword.formats import binary
from subword.text.cuts import line_or_space_cut, safe_cut

COMPRESS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
COMPRESS[".zst"] = zstandard.compress
NUMBERS = "".join(f"line {i * i}\n" for i in range(3000)).encode()
# The bytes at which UTF-8's rules change.
EDGES = bytes.fromhex("000a7f808f909fa0bfc0c1c2dfe0e1ecedeeeff0f1f3f4f5ff")


def read(tmp_path, data, name="a.txt", size=1 << 20, **options):
    (tmp_path / name).write_bytes(data)
    return b"".join(
        chunk.data for chunk in Corpus(tmp_path / name, **options).chunks(safe_cut, size)
    )


def plain_count(data):
    try:
        return data.decode().count("\n")
    except UnicodeDecodeError:
        return -1


def test_the_check_agrees_with_python_on_every_kind_of_sequence():
    tails = [b"", b"\x80", b"\x80\xbf", b"a\x80", b"\x80a", b"\xbf\xbf\xbf", b"a" * 64 + b"\x80"]
    for data in (bytes([a, b]) + tail for a in EDGES for b in EDGES for tail in tails):
        for padded in (data, b"\n" * 62 + data, b"a" * 63 + data + b"a" * 64):
            assert count_lines_if_valid(padded) == plain_count(padded), padded


@given(st.text(max_size=200), st.binary(max_size=2), st.text(max_size=200))
def test_the_check_agrees_with_python_on_damaged_text(before, damage, after):
    data = before.encode() + damage + after.encode()
    assert count_lines_if_valid(data) == plain_count(data)


@pytest.mark.parametrize("size", [5, 1 << 20])
@pytest.mark.parametrize(("encoding", "word"), [("latin-1", "café"), ("cp949", "한글")])
def test_another_encoding_names_the_file_the_line_and_the_flag(tmp_path, encoding, word, size):
    text = "fig yam\n" * 6 + f"a {word} b\n"
    with pytest.raises(SubwordError, match=r"a\.txt, line 7,.*--encoding"):
        read(tmp_path, text.encode(encoding), size=size)
    assert read(tmp_path, text.encode(encoding), size=size, encoding=encoding) == text.encode()


@pytest.mark.parametrize(
    "text", ["fig yam\nkiwi\n", "fig", "Рыба и мясо\nхлеб\n", "한글 가 나\n", "ปลา ขาว\n"]
)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_wide_encodings_are_refused_with_or_without_a_bom(tmp_path, encoding, text):
    with pytest.raises(SubwordError, match=r"a\.txt, line 1,.*--encoding.*utf-16"):
        read(tmp_path, text.encode(encoding))
    assert read(tmp_path, text.encode(encoding), encoding=encoding) == text.encode()


def test_utf16_with_no_bom_asks_for_the_byte_order(tmp_path):
    with pytest.raises(SubwordError, match=r"--encoding.*utf-16-le"):
        read(tmp_path, "fig yam\n".encode("utf-16-be"), encoding="utf-16")


@pytest.mark.parametrize("data", [b"a\0b c\0d e\n", b"\0\0\0\0\n", b"\0 \0 a\n", b"a\0\n\0b\n"])
def test_a_few_nuls_are_text(tmp_path, data):
    assert read(tmp_path, data) == data


def test_a_stray_nul_on_some_lines_is_text(tmp_path):
    data = (b"fig yam kiwi\n" * 30 + b"\0") * 30
    assert read(tmp_path, data) == data


@pytest.mark.parametrize(
    "kind", ["zip", tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]
)
def test_an_archive_under_a_plain_name(tmp_path, kind):
    (tmp_path / "inner.txt").write_bytes(NUMBERS)
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as archive:
            archive.write(tmp_path / "inner.txt")
    else:
        with tarfile.open(fileobj=data, mode="w", format=kind) as archive:
            archive.add(tmp_path / "inner.txt")
    with pytest.raises(SubwordError, match=r"NUL.*UTF-16, archives"):
        read(tmp_path, data.getvalue())


def test_a_fault_in_the_named_encoding_has_its_line(tmp_path):
    data = ("fig\n" * 6).encode("utf-16-le") + b"\x00\xd8a\x00"
    with pytest.raises(SubwordError, match="line 7, is not utf-16-le"):
        read(tmp_path, data, encoding="utf-16-le", size=10)


@pytest.mark.parametrize("encoding", ["klingon", "hex", ""])
def test_an_unknown_encoding(tmp_path, encoding):
    with pytest.raises(SubwordError, match="not a text encoding"):
        read(tmp_path, b"fig", encoding=encoding)


@pytest.mark.parametrize("suffix", COMPRESS)
def test_compressed_files_also_of_several_members(tmp_path, suffix):
    assert read(tmp_path, COMPRESS[suffix](NUMBERS) * 2, "a.txt" + suffix) == NUMBERS * 2


@pytest.mark.parametrize("suffix", COMPRESS)
def test_damaged_and_misnamed_archives_are_refused(tmp_path, suffix):
    data = COMPRESS[suffix](NUMBERS)
    with pytest.raises(SubwordError, match="is cut short"):
        read(tmp_path, data[: len(data) // 2], "a" + suffix)
    with pytest.raises(SubwordError, match="damaged or misnamed"):
        read(tmp_path, NUMBERS, "a" + suffix)
    with pytest.raises(SubwordError, match=f"end its name in {suffix}"):
        read(tmp_path, data, "a.txt")


def test_misnamed_bzip2_of_another_level(tmp_path):
    with pytest.raises(SubwordError, match=r"end its name in \.bz2"):
        read(tmp_path, bz2.compress(NUMBERS, 1))


@pytest.fixture(params=["corpus", "model"])
def unpack(request, tmp_path):
    def unpack(data, suffix):
        if request.param == "corpus":
            return read(tmp_path, data, "a" + suffix)
        (tmp_path / "a").write_bytes(data)
        return binary.contents(tmp_path / "a")

    return unpack


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_streams_with_padding_between_them(unpack, suffix):
    streams = [COMPRESS[suffix](text) + bytes(4) for text in (b"", NUMBERS, b"fig")]
    assert unpack(b"".join(streams), suffix) == NUMBERS + b"fig"


def test_skippable_frames(unpack):
    skippable = b"\x50\x2a\x4d\x18\4\0\0\0size"
    assert unpack((skippable + zstandard.compress(NUMBERS)) * 2 + skippable, ".zst") == NUMBERS * 2


@pytest.mark.parametrize("suffix", COMPRESS)
def test_streams_longer_than_any_buffer(unpack, suffix):
    text = random.Random(0).randbytes(80_000).hex(" ").encode() + b"\n" * 2_200_000
    assert unpack(COMPRESS[suffix](text) * 2, suffix) == text * 2


@pytest.mark.parametrize("suffix", COMPRESS)
def test_a_later_stream_that_is_cut_or_damaged(unpack, suffix):
    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    whole = (compress if suffix == ".zst" else COMPRESS[suffix])(b"fig yam kiwi\n")
    flipped = whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:]
    for tail in (*(whole[:cut] for cut in range(1, len(whole))), flipped, b"and some garbage"):
        with pytest.raises(SubwordError, match=r"cut short|damaged"):
            unpack(whole + tail, suffix)


@pytest.mark.parametrize("suffix", COMPRESS)
def test_an_empty_compressed_file_is_cut_short(tmp_path, suffix):
    with pytest.raises(SubwordError, match="cut short"):
        read(tmp_path, b"", "a" + suffix)
    assert read(tmp_path, COMPRESS[suffix](b""), "a" + suffix) == b""


def test_blank_lines_that_pack_to_nothing_take_little_memory(tmp_path):
    (tmp_path / "a.zst").write_bytes(zstandard.compress(b"\n" * 50_000_000))
    tracemalloc.start()
    try:
        size = sum(
            len(chunk.data) for chunk in Corpus(tmp_path / "a.zst").chunks(line_or_space_cut)
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (size, peak < 20_000_000) == (50_000_000, True)


def test_a_model_stops_unpacking_at_its_limit(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(NUMBERS))
    assert binary.contents(tmp_path / "a", len(NUMBERS)) == NUMBERS
    with pytest.raises(SubwordError, match="that its header implies"):
        binary.contents(tmp_path / "a", len(NUMBERS) - 1)
