import errno
import os
import subprocess
import sys

import pytest

from subword import SubwordError
from subword._util.files import atomic_file, atomic_folder, check_writable, read_text, write_text
from subword.data import sample_corpus


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("intact")
    return tmp_path / "old"


def test_a_full_disk_leaves_the_old_file(old, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(SubwordError, match="old: no space left") as caught:
        write_text(old, "new")
    assert isinstance(caught.value, OSError)
    assert (old.read_text(), os.listdir(old.parent)) == ("intact", ["old"])


def test_ctrl_c_leaves_nothing_partial(old):
    with pytest.raises(KeyboardInterrupt), atomic_file(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_folder(old.parent) as folder:
        (folder / "old").write_text("half")
        raise KeyboardInterrupt
    assert (old.read_text(), os.listdir(old.parent)) == ("intact", ["old"])


def test_a_kill_in_mid_write_leaves_the_old_file(old):
    program = (
        "import os, sys; from subword._util.files import atomic_file\n"
        "with atomic_file(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.call([sys.executable, "-c", program, old]) == 9
    assert old.read_text() == "intact"


def test_a_link_and_the_files_mode_survive(old):
    old.chmod(0o600)
    (old.parent / "link").symlink_to(old)
    write_text(old.parent / "link", "new")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_folder_keeps_its_other_files(old):
    with atomic_folder(old.parent) as folder:
        (folder / "new").write_text("new")
    assert sorted(os.listdir(old.parent)) == ["new", "old"]


@pytest.mark.parametrize(("name", "cause"), [("none/file", "no folder"), (".", "is a folder")])
def test_a_bad_path_is_found_early(tmp_path, name, cause):
    with pytest.raises(OSError, match=cause):
        check_writable(tmp_path / name)


def test_text_that_is_not_utf8_is_refused_with_its_line(old):
    old.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert read_text(old) == "one\ntwo\n"
    old.write_bytes(b"\xef\xbb\xbfone\ncaf\xe9\n")
    with pytest.raises(SubwordError, match="line 2"):
        read_text(old)


def test_a_failure_inside_a_folder_names_the_folder_and_not_its_draft(tmp_path):
    with pytest.raises(SubwordError) as caught, atomic_folder(tmp_path / "out") as draft:
        write_text(draft / "absent" / "a", "new")
    assert str(tmp_path / "out/absent/a") in str(caught.value) and ".part" not in str(caught.value)


def test_a_name_with_a_final_slash_is_no_file(tmp_path):
    with pytest.raises(SubwordError, match="names a folder"):
        write_text(f"{tmp_path}/models/", "new")
    assert os.listdir(tmp_path) == []


def test_a_private_file_stays_private_in_a_folder_and_while_it_is_written(old):
    old.chmod(0o600)
    with atomic_file(old) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
    with atomic_folder(old.parent) as folder:
        (folder / "old").write_text("new")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_an_open_descriptor_is_appended_to(old):
    with open(old, "a") as log:
        write_text(f"/dev/fd/{log.fileno()}", ", and more")
    assert old.read_text() == "intact, and more"


def test_a_file_that_can_only_be_renamed_is_saved_over(old, monkeypatch):
    def as_if_mapped(draft, target):
        if target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(draft, target)

    monkeypatch.setattr(type(old), "replace", as_if_mapped)
    write_text(old, "new")
    assert (old.read_text(), os.listdir(old.parent)) == ("new", ["old"])


def test_the_sample_does_not_replace_other_text(tmp_path):
    sample_corpus(tmp_path)
    sample_corpus(tmp_path).write_text("mine")
    with pytest.raises(SubwordError, match="other text"):
        sample_corpus(tmp_path)
    assert (tmp_path / "sample.txt").read_text() == "mine"
