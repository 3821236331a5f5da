"""A model of our tests' own, which no code of the product knows: letters and common words."""

from dataclasses import dataclass

from subword import Tokenizer, Vocab
from subword._kernels.models.match_models import WordPieces
from subword.text.splitting import Splitting
from subword.tokenizers.decoder import Decoder
from subword.tokenizers.hooks import WHOLE_WORD, Entry, LongestMatching, Step, normal_word
from subword.tokenizers.lineage import Lineage
from subword.tokenizers.training.options import Options


@dataclass(frozen=True, kw_only=True)
class ToyOptions(Options):
    min_count: int = 2
    special_tokens: tuple = ("[PAD]", "[UNK]")

    def splitting(self):
        return Splitting()


class Toy(Tokenizer):
    kind, training_options = "toy", ToyOptions
    keeps_whitespace = overlapping = False

    @classmethod
    def learn(cls, counts, options, threads, progress):
        common = [word for word, n in counts.to_dict().items() if n >= options.min_count]
        tokens = [*options.special_tokens, *sorted(set("".join(counts.words))), *common]
        return cls(Vocab.with_roles(dict.fromkeys(tokens), options.special_tokens))

    def model_settings(self):
        return {}

    def _pieces(self):
        return {token: id for token, id in self.vocab.ids.items() if id not in self.reserved_ids}

    def build_model(self):
        return WordPieces(self._pieces(), "", self.vocab.unk_id, 1000)

    def build_decoder(self):
        texts = [token and f"{token} ".encode() for token in self.vocab.tokens]
        return Decoder(self.vocab, texts, trim=True)

    def entry_for(self, word):
        text = normal_word(self.splitting, word)
        return Entry(text, text, WHOLE_WORD)

    def word_typed_as(self, token):
        return token

    def symbol_ids(self):
        return {id for token, id in self._pieces().items() if len(token) == 1}

    def lineage(self):
        return Lineage([])

    def pieces_of(self, token):
        found = LongestMatching(self._pieces(), "", 1000).walk(token)
        return self.vocab[[piece or "[UNK]" for piece, _ in found]]

    def steps(self, word, ids):
        tokens = tuple(self.vocab.to_tokens(ids))
        return [Step("match", token, tokens[: n + 1]) for n, token in enumerate(tokens)]

    def renumbered(self, new_ids, **shared):
        return self.replace(**shared)
