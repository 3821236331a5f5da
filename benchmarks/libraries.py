"""Each tokenizer library behind one face, always by the quickest call that it has for the work."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any, ClassVar

from benchmarks.corpora import cached
from benchmarks.environments import Environment

PEERS = Environment(
    "tokenizer-peers",
    (
        *("gigabpe", "gigatoken", "tokie", "tokenizers>=0.23,<0.24", "tiktoken"),
        *("sentencepiece", "subword-nmt", "transformers", "numpy"),
    ),
)
TOKENIZERS_1 = Environment("tokenizers-1", ("tokenizers>=1.0,<2", "numpy"))
NEWER_PEERS = Environment("newer-tokenizer-peers", ("splintr-rs", "fastokens", "numpy"))


def digest_of_rows(values: Any, lengths: Any) -> str:
    import numpy as np

    digest = hashlib.sha256(np.asarray(values).astype("<u4").tobytes())
    digest.update(np.asarray(lengths).astype("<u4").tobytes())
    return digest.hexdigest()


def digest_of_lists(rows: Iterable[Sequence[int]]) -> str:
    from array import array

    values, lengths = array("I"), array("I")
    for row in rows:
        values.extend(row)
        lengths.append(len(row))
    return digest_of_rows(values, lengths)


class Library:
    """Making one imports the library. `load` then opens a model's folder."""

    package: ClassVar[str]
    environment: ClassVar[Environment | None] = PEERS
    tokenizer: Any

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.module: Any = __import__(self.package)

    def load(self, folder: Path) -> None:
        raise NotImplementedError

    def encode_batch(self, lines: list[str]) -> Any:
        raise NotImplementedError

    def encode_each(self, words: list[str]) -> Iterator[Any]:
        """One call for each word."""
        return map(self.tokenizer.encode, words)

    def with_offsets(self, lines: list[str]) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
        raise NotImplementedError

    def decode_batch(self, rows: Any) -> list[str] | list[bytes]:
        return self.tokenizer.decode_batch(rows)

    # The rest is never timed.

    def ids(self, encoded: Any) -> Sequence[int]:
        return encoded

    def digest(self, batch: Any) -> str:
        return digest_of_lists(map(self.ids, batch))

    def decodable(self, batch: Any) -> Any:
        return list(map(self.ids, batch))


class Subword(Library):
    package, environment = "subword", None

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._load = self.module.load

    def load(self, folder: Path) -> None:
        self.tokenizer = self._load(folder)

    def encode_batch(self, lines: list[str]) -> Any:
        # The peers all find special tokens in the text.
        return self.tokenizer.encode_batch(lines, threads=self.threads, allow_special=True)

    def with_offsets(self, lines: list[str]) -> Iterator[Any]:
        return map(self.tokenizer.encode_with_offsets, lines)

    def digest(self, batch: Any) -> str:
        return digest_of_rows(batch.values, batch.lengths)

    def decodable(self, batch: Any) -> Any:
        return batch


class SubwordUncached(Subword):
    """Text made to miss the cache should run about as fast as this."""

    def load(self, folder: Path) -> None:
        from subword._kernels.encode.encoder import Encoder

        super().load(folder)
        tok = self.tokenizer
        rules = tok.splitting.compile(tok.tokens_to_find())
        vars(tok.state)["encoder"] = Encoder(rules, tok.encoder.model, cache_slots=0)


class Gigatoken(Library):
    package = "gigatoken"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Tokenizer(folder / "tokenizer.json")

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_batch(lines)

    def encode_each(self, words: list[str]) -> Iterator[Any]:
        return map(self.tokenizer.backend.encode, words)

    def decode_batch(self, rows: Any) -> list[bytes]:
        return list(map(self.tokenizer.backend.decode, rows))

    def digest(self, batch: Any) -> str:
        return digest_of_rows(*self._flat(batch))

    def decodable(self, batch: Any) -> Any:
        import numpy as np

        values, lengths = self._flat(batch)
        return np.split(values, np.cumsum(lengths)[:-1])

    def _flat(self, batch: Any) -> tuple[Any, Any]:
        import awkward

        return awkward.flatten(batch).to_numpy(), awkward.num(batch).to_numpy()


class Tokie(Library):
    package = "tokie"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Tokenizer.from_json(str(folder / "tokenizer.json"))

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_batch_flat(lines, False)

    def encode_each(self, words: list[str]) -> Iterator[Any]:
        return map(self.tokenizer.encode, words, repeat(False))

    def with_offsets(self, lines: list[str]) -> Iterator[Any]:
        encoded = map(self.tokenizer.encode_with_offsets, lines, repeat(False))
        return ((each.ids, each.offsets) for each in encoded)

    def ids(self, encoded: Any) -> Sequence[int]:
        return encoded.ids

    def digest(self, batch: Any) -> str:
        return digest_of_rows(*batch)

    def decodable(self, batch: Any) -> Any:
        import numpy as np

        values, lengths = batch
        return [row.tolist() for row in np.split(values, np.cumsum(lengths.astype(int))[:-1])]


class Fastokens(Library):
    """For GPT-2 only, since it has no BERT normaliser."""

    package, environment = "fastokens", NEWER_PEERS

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_batch_flat(lines)

    def digest(self, batch: Any) -> str:
        import numpy as np

        return digest_of_rows(
            np.frombuffer(batch[0], "<u4"), np.diff(np.frombuffer(batch[1], "<u8"))
        )


class SplintrOnThreads(Fastokens):
    package = "splintr-rs"

    def __init__(self, threads: int) -> None:
        self.threads, self.module = threads, __import__("splintr")

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.from_json(str(folder / "tokenizer.json"))

    def digest(self, batch: Any) -> str:
        """Without BERT's first and last token, which its batch call always adds."""
        import numpy as np

        ids, bounds = np.frombuffer(batch[0], "<u4"), np.frombuffer(batch[1], "<i8")
        if not self.tokenizer.encode(""):
            return super().digest(batch)
        return digest_of_rows(np.delete(ids, [bounds[:-1], bounds[1:] - 1]), np.diff(bounds) - 2)


class HuggingFace(Library):
    package = "tokenizers"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_batch_fast(lines, add_special_tokens=False)

    def encode_each(self, words: list[str]) -> Iterator[Any]:
        encode = self.tokenizer.encode
        return (encode(word, add_special_tokens=False) for word in words)

    def with_offsets(self, lines: list[str]) -> Iterator[Any]:
        encoded = self.tokenizer.encode_batch(lines, add_special_tokens=False)
        return ((each.ids, each.offsets) for each in encoded)

    def decode_batch(self, rows: Any) -> list[str]:
        return self.tokenizer.decode_batch(rows, skip_special_tokens=False)

    def ids(self, encoded: Any) -> Sequence[int]:
        return encoded.ids


class HuggingFace1(HuggingFace):
    environment = TOKENIZERS_1

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Tokenizer.from_file(folder / "tokenizer.json").compile()

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_batch(lines, add_special_tokens=False)

    def decode_batch(self, rows: Any) -> list[str]:
        return list(map(self.tokenizer.decode, rows, repeat(False)))


class Tiktoken(Library):
    """For GPT-2 only, from the file that `tiktoken_ranks` makes."""

    package = "tiktoken"

    def load(self, folder: Path) -> None:
        from tiktoken_ext.openai_public import r50k_pat_str

        pairs = map(bytes.split, tiktoken_ranks(folder).read_bytes().splitlines())
        ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
        self.tokenizer = self.module.Encoding(
            "gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={}
        )

    def encode_batch(self, lines: list[str]) -> Any:
        # Its own batch call makes a task of each line, which costs more than encoding the line.
        from concurrent.futures import ThreadPoolExecutor

        encode = self.tokenizer.encode_ordinary
        parts = (lines[start : start + 1000] for start in range(0, len(lines), 1000))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(chain.from_iterable(pool.map(lambda part: list(map(encode, part)), parts)))

    def encode_each(self, words: list[str]) -> Iterator[Any]:
        return map(self.tokenizer.encode_ordinary, words)

    def decode_batch(self, rows: Any) -> list[bytes]:
        return list(map(self.tokenizer.decode_bytes, rows))


class FromModel(Subword):
    def load(self, folder: Path) -> None:
        super().load(_model_file(folder))


class Splintr(Library):
    package = "splintr"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.from_json(str(folder / "tokenizer.json"))

    def encode_batch(self, lines: list[str]) -> Any:
        # Its batch calls add the template's tokens, and on one thread are no faster.
        return list(map(self.tokenizer.encode_raw, lines))


class Kitoken(Library):
    package = "kitoken"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.Kitoken.from_sentencepiece_file(str(_model_file(folder)))

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode_all(lines)


class SentencePiece(Library):
    package = "sentencepiece"

    def load(self, folder: Path) -> None:
        self.tokenizer = self.module.SentencePieceProcessor(model_file=str(_model_file(folder)))

    def encode_batch(self, lines: list[str]) -> Any:
        return self.tokenizer.encode(lines, num_threads=self.threads)


def _model_file(folder: Path) -> Path:
    return next(folder.glob("*.model"))


def tiktoken_ranks(folder: Path) -> Path:
    """GPT-2's vocabulary in tiktoken's format."""

    def write(path: Path) -> None:
        shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
        hidden = [byte for byte in range(256) if byte not in shown]
        byte_of = {chr(byte): byte for byte in shown} | {
            chr(256 + i): b for i, b in enumerate(hidden)
        }
        vocab = json.loads((folder / "vocab.json").read_bytes())
        del vocab["<|endoftext|>"]
        spelled = ((bytes(map(byte_of.__getitem__, token)), id) for token, id in vocab.items())
        path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), id) for t, id in spelled))

    return cached("gpt2.tiktoken", write)


LIBRARIES: dict[str, type[Library]] = {
    "subword": Subword,
    "subword, no cache": SubwordUncached,
    "gigatoken": Gigatoken,
    "tokie": Tokie,
    "fastokens": Fastokens,
    "splintr": SplintrOnThreads,
    "tokenizers 0.23": HuggingFace,
    "tokenizers 1.0": HuggingFace1,
    "tiktoken": Tiktoken,
    "subword, from the .model": FromModel,
    "splintr-rs": Splintr,
    "kitoken": Kitoken,
    "sentencepiece": SentencePiece,
}
