"""One style for every caption, so that spacing and casing do not tell which system wrote it."""

import re
import unicodedata

QUOTES = str.maketrans({"‘": "'", "’": "'", "`": "'", "“": '"', "”": '"', "«": '"', "»": '"'})

REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"</?(?:s|start|end|bos|eos|sos|pad)>|<\|\w+\|>|\[(?:cls|sep|pad)\]", " "),
        (r"\b(?:startseq|endseq)\b", " "),
        (r"<unk>|\[unk\]|\bunk\b", "<unk>"),
        (r"-lrb-", "("),
        (r"-rrb-", ")"),
        (r"''", '"'),
        (r"\s+", " "),
        (r' ?" ?([^"]*?) ?"(?: ?(?=\w))?', r' "\1" '),
        (r" ?' (?=(?:s|t|m|d|re|ve|ll)\b)", "'"),
        (r" (?=n't\b|'(?:s|m|d|re|ve|ll)\b)", ""),
        (r"(?<=\w) - (?=\w)", "-"),
        (r" +(?=[.,;:!?)%])|(?<=[($]) +", ""),
        (r"(?<=[a-z]{2}[.,;!?])(?=[a-z])", " "),
        (r"\.{2,}", "."),
        (r"^[ .,;:]+|[ ,;:]+$", ""),
        (r" +", " "),
    )
]


def shown_text(caption: str) -> str:
    """Sentence case throughout: names lose their capitals, since many systems never had them."""
    text = unicodedata.normalize("NFKC", caption).translate(QUOTES).lower()
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    if text and not re.search(r'[.!?]"?$', text):
        text += "."
    starts = r'(?:^|(?<!\.\w)[.!?]"? )"?\w|\bi\b(?![.-]\w)'
    return re.sub(starts, lambda start: start[0].upper(), text)
