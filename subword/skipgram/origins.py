"""Which vocabulary and tokenizer a batch's ids are from, as numbers that are cheap to compare."""

import json
import zlib

from subword.tokenizers.base import Tokenizer
from subword.vocab import Vocab

#: The attribute of a batch's tensor that holds the checksum of what gave its ids.
MARK = "_subword_origin"


def vocab_checksum(vocab: Vocab) -> int:
    """Of the tokens and their order. Counts change no id."""
    tokens = [token or "" for token in vocab.tokens]
    return zlib.crc32("\0".join(tokens).encode(errors="surrogatepass"))


def tokenizer_checksum(tokenizer: Tokenizer) -> int:
    settings = [tokenizer.kind, tokenizer.splitting.to_record(), tokenizer.model_settings()]
    return zlib.crc32(json.dumps(settings).encode(), vocab_checksum(tokenizer.vocab))
