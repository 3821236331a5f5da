import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from subword import SubwordError, Vectors, Vocab
from subword.formats.tables.word_pairs import parse_pairs
from subword.vectors import evaluate, evaluate_analogies, evaluate_similarity
from tests.support.shared_data import data_path
from tests.support.vector_samples import sample_vectors

PAIRS = [
    ("market", "markets", 9.5),
    ("market", "marketeers", 7.0),
    ("café", "a", 1.0),
    ("qq", "marker", 1.0),
    ("Marker", "да", 3.25),
]
CLEAN = "".join(f"{first}\t{second}\t{score}\n" for first, second, score in PAIRS)


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "set").write_bytes(text.encode(encoding))
        return tmp_path / "set"

    return write


@pytest.mark.parametrize("unseen", ["subwords", "zero"])
def test_every_pair_is_scored(unseen, write):
    vectors = sample_vectors()
    cosines = [vectors.similarity(first.lower(), second) for first, second, _ in PAIRS]
    cosines[1] *= unseen == "subwords"
    score = evaluate_similarity(vectors, write(CLEAN), unseen=unseen)
    assert score.spearman == pytest.approx(100 * spearmanr(cosines, [p[2] for p in PAIRS])[0])
    assert (score.pairs, score.words, score.unseen_words, score.unseen_pairs) == (5, 8, 2, 2)
    assert score.zero_pairs == (1 if unseen == "subwords" else 2)


def test_case_follows_the_model_unless_told(write):
    cased = Vectors(Vocab(["Marker", "marker", "да"]), [[1, 0], [0, 1], [1, 1]])
    assert not evaluate(cased, write(CLEAN)).lowercased
    assert evaluate(sample_vectors(), write(CLEAN)).lowercased
    assert evaluate(sample_vectors(), write(CLEAN), lowercase=False).unseen_words == 3


def test_a_set_of_unseen_words_scores_zero_and_not_nan(write):
    assert evaluate(sample_vectors("words"), write("x y 1\nz w 2\n")).spearman == 0


@pytest.mark.parametrize(
    "text",
    [
        "new york,yam,3.5\n1990,cod,2\nfig,eel,1\n",
        '\ufeff"Word 1","Word 2","Mean"\r\n"new york","yam","3.5"\r\n1990,cod,2\r\nfig,eel,1',
        "Ratings, 2024;;\n;;\na;b;c\nnew york;yam;3,5\n;;\n1990;cod;2\nfig;eel;1\n",
        'new york, yam, "3,5"\n1990, cod, 2\n# the last one\nfig, eel, 1\n\n',
        "#w1:w2:gold:pos\nnew york:yam:3.5:n\n1990:cod:2:n\nfig:eel:1:n\n",
        "id\ta\tb\tpos\tmean\tsd\n1\tnew york\tyam\tN\t3.5\t9\n"
        "2\t1990\tcod\tN\t2\t8\n3\tfig\teel\tN\t1\t7\n",
        "score,a,b,raters\n3.5,new york,yam,9\n2,1990,cod,9\n1,fig,eel,9\n",
        "pos,word1,word2,x\nN,new york,yam,3.5\nN,1990,cod,2\nN,fig,eel,1\n",
    ],
)
def test_tables_as_people_save_them(text):
    pairs = parse_pairs(text.removeprefix("\ufeff").replace("\r\n", "\n"), "set")
    assert (pairs.first, pairs.second) == (["new york", "1990", "fig"], ["yam", "cod", "eel"])
    assert pairs.scores == [3.5, 2, 1]


def test_columns_can_be_named():
    assert parse_pairs("a b 1 7\nc d 2 8\n", "set", [2, 1, 4]).scores == [7, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nc,d,high\ne,f,2\n", "line 2, has 'high' in column 3"),
        ("a,b,1\nc,d,nan\ne,f,2\n", "line 2, has 'nan'"),
        ("a,b,1\n\nc,d\n", "line 3, lacks"),
        ("w1,w2,sim\na,b,\nc,d,1\ne,f,2\n", "line 2"),
        ("w1,w2,sim\na,b,1,5\n", "line 2.*decimal comma"),
        ("w1,w2,sim\na,b,high\nc,d,1\ne,f,2\n", "line 2, has 'high'"),
        ("a,b,#DIV/0!\rc,d,1\re,f,2\r", "line 1, has '#DIV/0!'"),
        ("", "no word pairs"),
        (": s\na b c d\na b c\na b c d\n", "line 3, has 3 words"),
    ],
)
def test_a_line_at_fault_is_named_and_never_dropped(text, message, write):
    with pytest.raises(SubwordError, match=message):
        evaluate(sample_vectors(), write(text))


def test_a_set_may_be_compressed_but_not_a_folder(write, tmp_path):
    (tmp_path / "set.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    vectors = sample_vectors()
    assert evaluate(vectors, tmp_path / "set.csv.gz") == evaluate(vectors, write(CLEAN))
    with pytest.raises(SubwordError, match="is a folder"):
        evaluate(vectors, tmp_path)


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1)])
def test_other_encodings_are_named_and_then_read(encoding, line, write):
    path = write("a,market,1\ncafé,a,2\n", encoding)
    with pytest.raises(SubwordError, match=f"line {line}.*--encoding"):
        evaluate(sample_vectors(), path)
    assert evaluate(sample_vectors(), path, encoding=encoding).unseen_words == 0


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("wordsim353/combined.tab", 353, ("love", "sex", 6.77)),
        ("rw/rw.txt", 2034, ("squishing", "squirt", 5.88)),
        ("simlex999/SimLex-999.txt", 999, ("old", "new", 1.58)),
        ("men/MEN_dataset_natural_form_full", 3000, ("sun", "sunlight", 50)),
        ("de/wortpaare65.gold.pos.txt", 65, ("Auto", "Fahrt", 2.75)),
        ("de/wortpaare222.gold.pos.txt", 222, ("Abweichung", "sortieren", 2)),
        ("de/wortpaare350.gold.pos.txt", 350, ("Absage", "ablehnen", 3.5)),
        ("ru/hj.csv", 398, ("автомобиль", "машина", 0.958333)),
    ],
)
def test_published_sets_are_read_as_they_are(name, count, first):
    path = data_path(f"eval/{name}")
    pairs = parse_pairs(path.read_text(encoding="utf-8"), name)
    assert (pairs.first[0], pairs.second[0], pairs.scores[0]) == first
    assert evaluate(sample_vectors("words"), path).pairs == count


def test_analogies_are_scored_as_gensim_does(write):
    random = np.random.default_rng(0)
    stems, shift = random.normal(size=(30, 1, 8)), random.normal(size=8)
    matrix = (stems + np.stack([0 * shift, shift]) + random.normal(0, 0.4, (30, 2, 8))).reshape(
        60, 8
    )
    words = [f"w{stem}{form}" for stem in range(30) for form in "ab"]
    lines = [f"W{i}a w{i}b w{j}a w{j}b\n" for i in range(31) for j in range(30) if i != j]
    path = write(": capitals\n" + "".join(lines[:400]) + ": gram1\n" + "".join(lines[400:]))
    theirs = KeyedVectors(8)
    theirs.add_vectors(words, matrix)
    accuracy, sections = theirs.evaluate_word_analogies(path, restrict_vocab=50)
    tallies = [(len(s["correct"]), len(s["correct"] + s["incorrect"])) for s in sections]

    score = evaluate_analogies(Vectors(Vocab(words), matrix), path, among=50)
    assert 20 < score.accuracy < 90
    assert score.accuracy == pytest.approx(100 * accuracy)
    assert score.sections == {"capitals": tallies[0], "gram1": tallies[1]}
    assert score.syntactic == pytest.approx(100 * tallies[1][0] / tallies[1][1])
    assert (score.questions, score.skipped, score.unseen_words) == (900, 900 - 25 * 24, 2)


def test_the_published_analogies_are_all_counted():
    score = evaluate(sample_vectors(), data_path("eval/analogy/questions-words.txt"))
    assert (score.questions, score.skipped, len(score.sections)) == (19544, 19544, 14)
    assert score.accuracy is None


def test_a_set_at_a_url_is_named_without_its_secrets(monkeypatch):
    monkeypatch.setattr("subword.vectors.evaluation._read", lambda *_: "a,b,1\nc,d,2\ne,f\n")
    with pytest.raises(SubwordError, match=r"^http://127.0.0.1/set.csv, line 3"):
        evaluate(Vectors(Vocab(["a"]), [[1]]), "http://me:secret@127.0.0.1/set.csv?key=secret")
