import pytest

from subword import Vectors, load
from tests.support.cli_runner import failure, run
from tests.support.shared_data import sample_lines


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    monkeypatch.setattr("subword.cli.commands.demo._WORDS_TO_TRAIN_ON", 1)
    monkeypatch.chdir(tmp_path)


def test_the_sample_goes_all_the_way(tmp_path):
    result = run("demo", "-o", "models", "--threads", 1)
    assert result.stderr == "" and "Skipped" not in result.stdout
    for name in ("bpe", "wordpiece", "ngram"):
        tokens = load(tmp_path / f"models/{name}.json").tokenize("tallest")
        assert f"tallest -> {' '.join(tokens[:12])}" in result.stdout
    assert load(tmp_path / "models/wordpiece.json").encode("electrocardiogram") == [5]
    misspelt = result.stdout.partition(" is not in the text")[0].split()[-1]
    vectors = Vectors.load(tmp_path / "models/words.vectors")
    assert misspelt not in vectors
    assert f"  {vectors.most_similar(misspelt)[0][0]}\n" in result.stdout


@pytest.mark.parametrize("language", ["ko", "ru"])
def test_other_scripts(tmp_path, language):
    result = run("demo", "-", input="\n".join(sample_lines(language, 100)).encode())
    assert "Skipped" not in result.stdout and result.stdout.count("tallest -> ") == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["fig", "a b", "the cat sat on the mat\nthe dog ran\n"])
def test_tiny_text(text):
    assert "It takes the place of [unused0]" in run("demo", "-", input=text).stdout


def test_no_text():
    assert "standard input has no words" in failure("demo", "-", input="\n")


def test_a_file_of_the_users_is_replaced_only_on_request(tmp_path):
    (tmp_path / "bpe.json").write_text("mine")
    assert "--force" in failure("demo", "-", "-o", ".", input="fig")
    assert (tmp_path / "bpe.json").read_text() == "mine"
    run("demo", "-", "-o", ".", "--force", input="fig")
    assert "f" in load(tmp_path / "bpe.json").vocab
