"""How a text is normalised and split into words: all that happens before a model sees it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from subword._kernels.encode.pipeline import Rules, split_words
from subword._kernels.text.added_tokens import TokenFinder
from subword._kernels.text.normalizer import Normalizer
from subword._kernels.text.splitter import RULES
from subword._util.checks import check_bool, check_choice, check_text
from subword.errors import SettingError
from subword.text import cuts
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import Metaspace
from subword.text.normalizing import LOWERCASE, STEPS, SWITCHES, Step, steps_for
from subword.text.split_patterns import SplitPattern, split_by_patterns, user_pattern

NAMED_PATTERNS = ("gpt2", "cl100k", "o200k", "llama3", "qwen2")
#: The rules that drop whitespace. The others keep every character.
_WORD_RULES = ("whitespace", "fasttext", "spaces", "bert", "runs")
#: How many times longer a normaliser may make a text. Published ones stay under 1,000.
MAX_GROWTH = 10_000


@dataclass(frozen=True)
class Splitting:
    """The normaliser runs first, then the patterns, the rule, and last the metaspace.

    >>> Splitting("bert", (LOWERCASE,)).words("Don't stop")
    ['don', "'", 't', 'stop']
    """

    #: Where words end. "whitespace": at Unicode White_Space. "fasttext": at ASCII whitespace and
    #: NUL. "spaces": at space, CR and LF. "bert": at whitespace and around punctuation. "runs":
    #: at whitespace, and where word characters meet others.
    #: One of NAMED_PATTERNS: those patterns, which keep every character. "none": nowhere.
    rule: str = "whitespace"
    normalizer: tuple[Step, ...] = ()
    #: Each cuts up the pieces left by the one before; `rule` then splits what remains.
    patterns: tuple[SplitPattern, ...] = ()
    #: Put a space before each piece that lacks one, just before `rule` runs.
    prefix_space: bool = False
    #: For a model that sees a mark for each space, as SentencePiece's do.
    metaspace: Metaspace | None = None

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        check_bool("prefix_space", self.prefix_space)
        if math.prod(max(1, step.growth) for step in self.normalizer) > MAX_GROWTH:
            raise SettingError(f"the normaliser could make a text {MAX_GROWTH:,} times as long")
        if self.metaspace and self.prefix_space:
            raise SettingError("a metaspace has its own prefix, and takes no prefix space")

    @classmethod
    def by_pattern(cls, pattern: str) -> Splitting:
        """For a byte-level model: one of NAMED_PATTERNS, or a regular expression."""
        if check_text("pattern", pattern) in NAMED_PATTERNS:
            return cls(pattern)
        if not pattern or pattern.replace("-", "_").isidentifier():
            # A bare name is a valid expression, but is surely a misspelt one of ours.
            names = ", ".join(map(repr, NAMED_PATTERNS))
            raise SettingError(f"pattern must be {names} or a regular expression, not {pattern!r}")
        return cls("none", patterns=(user_pattern(pattern),))

    @property
    def lowercase(self) -> bool:
        return LOWERCASE in self.normalizer

    @property
    def prefixes_text(self) -> bool:
        """Whether a space, or its mark, is put before a text."""
        return self.words("a") != ["a"]

    @property
    def offsets_touch(self) -> bool:
        """Whether a token ends where the next begins, as in SentencePiece."""
        return bool(self.metaspace) and any(s.name == "sentencepiece" for s in self.normalizer)

    def marking_spaces(self) -> Splitting:
        """The same normaliser, and then a mark before the text and for each space. Nothing is lost.

        >>> Splitting().marking_spaces().words("to  be")
        ['▁to', '▁', '▁be']
        """
        from subword.text.rewriting import marking_steps

        return Splitting("none", self.normalizer + marking_steps(), metaspace=Metaspace())

    def spelling_of(self, token: AddedToken) -> str:
        """What a text is searched for."""
        return self._spelling(token, self._compile_normalizer())

    def _spelling(self, token: AddedToken, normalizer: Normalizer) -> str:
        is_kept = any(token.text in dict(step.settings).get("kept", ()) for step in self.normalizer)
        return normalizer.normalize(token.text) if token.normalized and not is_kept else token.text

    def normalize(self, text: str) -> str:
        return self._compile_normalizer().normalize(check_text("text", text))

    def words(self, text: str) -> list[str]:
        return split_words(self.compile(), check_text("text", text))

    def without(self, *steps: Step) -> Splitting:
        return replace(self, normalizer=tuple(s for s in self.normalizer if s not in steps))

    def compile(self, added: Iterable[AddedToken] = ()) -> Rules:
        """These steps as the kernels take them, with the tokens to cut out first."""
        added = tuple(added)
        normalizer = self._compile_normalizer()
        raw = [(token.text, token) for token in added if not token.normalized]
        normal = [(self._spelling(token, normalizer), token) for token in added if token.normalized]
        return Rules(
            normalizer,
            self.rule,
            self._span_borders(),
            partial(split_by_patterns, self.patterns) if self.patterns else None,
            self.prefix_space,
            TokenFinder(raw),
            TokenFinder(normal),
            self.metaspace and self.metaspace.compile(),
            self.offsets_touch,
        )

    def _compile_normalizer(self) -> Normalizer:
        later = None
        for step in reversed(self.normalizer):
            later = step.compile(later)
        return later or Normalizer(None)

    # Where a text may be cut, so that its parts give the same words as the whole

    def _span_borders(self) -> str:
        """Which ASCII borders the encode loop may cut at, to look the parts up in its cache."""
        steps = self.normalizer
        if self.metaspace and not self.patterns:
            return "marked" if self._cuts_at_marks(self.metaspace) else "none"
        if self.patterns or self.rule == "none" or any(step.settings for step in steps):
            return "none"
        if self.rule in _WORD_RULES:
            at_punctuation = self.rule == "bert" and all(s.keeps_punctuation for s in steps)
            return "none" if self.prefix_space else "punctuation" if at_punctuation else "blanks"
        if not all(step.keeps_whitespace for step in steps) or (steps and self.prefix_space):
            return "none"
        return "gpt2" if self.rule == "gpt2" else "byte-level"

    def _cuts_at_marks(self, metaspace: Metaspace) -> bool:
        from subword.text.rewriting import marks_spaces

        steps, mark = self.normalizer, metaspace.mark
        if self.rule != "none":
            return self.rule in _WORD_RULES and all(
                step.goes_by_words and step.name != "sentencepiece" for step in steps
            )
        # Once spaces are marks, a later step might read across them.
        *earlier, last = steps or (LOWERCASE,)
        return (
            metaspace.cut != "none"
            and all(step.goes_by_words and step.name != "sentencepiece" for step in earlier)
            and (last.goes_by_words or marks_spaces(last, mark))
            and dict(last.settings).get("mark", mark) == mark
        )

    def text_cut(self) -> cuts.FindCut:
        """Where a reader may cut a corpus that is taken as one text, line ends and all."""
        return cuts.safe_cut

    def line_cut(self, added: Iterable[AddedToken] = ()) -> cuts.FindCut:
        """Where a reader may cut a corpus whose lines are taken one by one."""
        crosses_spaces = any(token.rstrip or token.text.split() != [token.text] for token in added)
        reads_far = self.metaspace or any(step.settings for step in self.normalizer)
        if crosses_spaces or reads_far or self.patterns or self.rule == "none":
            return cuts.line_cut
        return cuts.line_or_space_cut

    def for_whole_words(self) -> Splitting:
        """Itself, unless its words may hold spaces, as byte-level ones do."""
        if self.metaspace:
            from subword.text.rewriting import without_marking

            return Splitting(normalizer=without_marking(self.normalizer))
        if self.rule in _WORD_RULES and not self.patterns and not self.prefix_space:
            return self
        return Splitting(normalizer=self.normalizer)

    @property
    def is_at_whitespace(self) -> bool:
        """Whether a word ends at whitespace and nowhere else."""
        return self.rule in ("whitespace", "spaces") and not (self.patterns or self.metaspace)

    # Saving

    def to_record(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "normalizer": [step.to_record() for step in self.normalizer],
            "patterns": [asdict(pattern) for pattern in self.patterns],
            "prefix_space": self.prefix_space,
            **({"metaspace": asdict(self.metaspace)} if self.metaspace else {}),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any], version: int) -> Splitting:
        """`version` is that of the tokenizer's or the counts' file."""
        fields = dict(record)
        if version == 1:
            switches = {step.name: fields.pop(step.name) for step in SWITCHES}
            steps = steps_for(fields.pop("normalization"), **switches)
        else:
            steps = tuple(map(_step_from_record, fields.pop("normalizer")))
        if "metaspace" in fields:
            fields["metaspace"] = Metaspace.from_record(fields["metaspace"])
        patterns = tuple(SplitPattern(**pattern) for pattern in fields.pop("patterns"))
        return cls(normalizer=steps, patterns=patterns, **fields)

    def __reduce__(self) -> tuple[Any, ...]:
        # A step may hold a compiled table.
        return Splitting.from_record, (self.to_record(), 2)


def _step_from_record(record: str | Mapping[str, Any]) -> Step:
    if isinstance(record, str):
        return STEPS[check_choice("a step", record, STEPS)]
    from subword.text import rewriting

    return rewriting.from_record(record)
