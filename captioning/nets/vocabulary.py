"""Words to numbers and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from captioning.metrics.tokenizer import split_sentences, tokenize

PAD, UNKNOWN, FULL_STOP, END = range(4)
SPECIAL = ("<pad>", "<unk>", ".", "<end>")

Paragraph = list[list[str]]  # sentences of words, without their full stops


def parse(text: str) -> Paragraph:
    sentences = (
        [word for word in tokenize(sentence) if word not in SPECIAL and not _is_bracket(word)]
        for sentence in split_sentences(text)
    )
    return [words for words in sentences if words]


def _is_bracket(word: str) -> bool:
    return word.startswith("-") and word.endswith("b-")


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(words)}

    @classmethod
    def count(cls, paragraphs: Iterable[Paragraph], min_count: int) -> Self:
        counts = Counter(word for paragraph in paragraphs for words in paragraph for word in words)
        return cls([*SPECIAL, *sorted(word for word, n in counts.items() if n >= min_count)])

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, paragraph: Paragraph) -> list[list[int]]:
        """Each sentence ends in a full stop, which is what tells a decoder that it is over."""
        return [
            [*(self.ids.get(word, UNKNOWN) for word in words), FULL_STOP] for words in paragraph
        ]

    def decode(self, tokens: Iterable[int]) -> str:
        text = " ".join(self.words[token] for token in tokens if token not in (PAD, END))
        sentences = re.split(r" \.(?: |$)", re.sub(r" (?=n't\b|'(?:s|m|d|re|ve|ll)\b)", "", text))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences if sentence)
