"""Lower-case Penn Treebank tokens without punctuation, as pycocoevalcap's tokenizer gives them."""

import re
import unicodedata

from captioning.metrics.metric import Tokens

# Words that keep their full stop: in any case, and only with a capital.
ABBREVIATIONS = (
    "mr|mrs|ms|dr|drs|prof|st|ste|mt|ft|jr|sr|vs|etc|al|co|corp|inc|ltd|bros|dept|univ|ave|blvd|rd|"
    "gen|gov|sen|rep|lt|col|sgt|capt|rev|hon|sq|est|ext|tel|assn|intl|bldg|"
    "jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec|mon|tue|tues|wed|thu|thurs|fri|"
    "calif|fla|ala|ariz|colo|conn|ga|ind|kan|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wis"
)
CAPITAL_ABBREVIATIONS = "Ark|Del|Ill|La|Mass|Miss|Ore|Pa|Tex|Wash"

LETTER = r"[^\W\d_]"
ALNUM = r"[^\W_]"
CLITIC = rf"'(?:[smd]|re|ve|ll)(?!{LETTER})"
PART = rf"(?:[dol]'(?={ALNUM}{{2}}))?{ALNUM}+"

# At each position the rule with the longest match wins, as in Stanford's lexer. A group named
# `token` is the part that is consumed; what follows it only counts toward the length.
RULES = [
    re.compile(rule, re.IGNORECASE)
    for rule in (
        r"</?[a-z][\w:.-]*/?>",  # <unk>
        r"https?://[^\s\"<>|()]*[^\s\"<>|.!?(){},-]",
        r"[a-z0-9][^\s\"<>|()]*@(?:[^\s\"<>|().]+\.)*[^\s\"<>|().,]+",
        rf"@[a-z_][a-z_0-9]*|#{LETTER}+",
        r"(?P<token>can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|[gl][ie]m(?=me\b))[a-z]+",
        r"(?P<token>[a-z]*[a-mo-z])n't",
        rf"(?P<token>{LETTER}{ALNUM}*){CLITIC}",
        rf"n't|{CLITIC}",
        r"'n'|'n\b|'em\b|'till?\b|'cause\b|'[2-9]0s|'\d\d(?=\s|$)|y'(?=[a-z])",
        r"ol'|c'mon|li'l|nat'l|s'mores|dunkin'|somethin'",
        r"(?-i:[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?![A-Za-z]))",  # :-)
        rf"(?-i:[A-HJ-XZn]'{LETTER}{{2,}}|{LETTER}+[aeiouyAEIOUY]'[aeiouA-Z]{LETTER}*)",
        rf"{LETTER}{ALNUM}*(?:[.!?]{LETTER}{ALNUM}*)*",  # a missing space glues sentences
        rf"{PART}(?:[-_‐‑]{PART})*",  # T-shirt
        r"[a-z0-9][a-z0-9.,]*(?:-(?:[a-z](?:\.[a-z])+\.|[a-z0-9]+))+",  # 1.5-inch
        r"[a-z0-9]+(?:-[a-z]+){0,2}(?:/[a-z0-9]+(?:-[a-z]+){0,2}){1,2}",  # black/white
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",  # 3:30, 1,000
        r"(?-i:[A-Z]+(?:[+&][A-Z]+)+|[A-Z]*\$)",  # AT&T
        rf"(?:[a-z](?:\.[a-z])*|{ABBREVIATIONS}|(?-i:{CAPITAL_ABBREVIATIONS}))\.",  # p.m.
        r"(?P<token>(?:nos?|figs?|art|pp|ca)\.) ?\d",
        rf"(?P<token>{PART}(?:-{PART})*\.)[,;:]",
        r"-[lr][rsc]b-|[?!]+|\.{3,}|-+|_+|\*+|#+|''|``|<<|>>",
        r"\S",
    )
]
# An initial before one of these ends a sentence instead: "the letter T. The sign …".
SENTENCE_AFTER_INITIAL = re.compile(
    r"(?<![\w.'/-])([A-Za-z])\.(?= +(?:A|About|According|Additionally|After|An|As|At|But|Earlier|"
    r"He|Her|Here|However|If|In|It|Last|Many|More|Now|Once|One|Other|Our|She|Since|So|Some|Such|"
    r"That|The|Their|Then|There|These|They|This|We|What|When|While|Yet|You)\s)"
)
SPELLINGS = str.maketrans(
    {"’": "'", "‘": "`", "“": '"', "”": '"', "«": '"', "»": '"', "…": " ... ", "\xad": ""}
    | {"–": " -- ", "—": " -- ", "½": " 1/2 ", "¼": " 1/4 ", "¾": " 3/4 "}
)
RENAMED = {"[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", "£": "#", "€": "$", "¢": "cents"}
DROPPED = re.compile(r"""['`]{1,2}|["?!,:;]|\.+|-{1,4}""")
SPLIT_WORDS = {"cannot", "gonna", "wanna", "gotta", "gimme", "lemme"}


def tokenize(text: str) -> Tokens:
    """Any line break is a space; emoji and control characters vanish."""
    text = text.translate(SPELLINGS).replace("&amp;", "&").replace("&quot;", '"')
    text = " ".join(SENTENCE_AFTER_INITIAL.sub(r"\1 .", " ".join(text.split())).split())
    tokens: list[str] = []
    position = 0
    for chunk in text.split():
        end = position + len(chunk)
        if chunk.isascii() and chunk.isalpha() and chunk.lower() not in SPLIT_WORDS:
            tokens.append(chunk)
            position = end
        while position < end:
            matches = (match for rule in RULES if (match := rule.match(text, position)))
            longest = max(matches, key=lambda match: match.end())
            token = longest[longest.lastgroup or 0]
            position += len(token)
            if not DROPPED.fullmatch(token) and not _is_untokenizable(token):
                tokens.append(RENAMED.get(token, token).replace("(", "-lrb-").replace(")", "-rrb-"))
        position = end + 1
    return tuple(token.lower() for token in tokens)


def _is_untokenizable(token: str) -> bool:
    return len(token) == 1 and (token > "\uffff" or unicodedata.category(token)[0] in "CM")


def split_sentences(text: str) -> list[str]:
    """Split at sentence-ending punctuation, but not after an abbreviation."""
    sentences = [""]
    for chunk in text.split():
        sentences[-1] += f" {chunk}"
        if re.search(r"[.!?][\"'”)]*$", chunk) and not re.fullmatch(
            rf"(?:[a-z](?:\.[a-z])+|{ABBREVIATIONS})\.", chunk, re.IGNORECASE
        ):
            sentences.append("")
    return [sentence.strip() for sentence in sentences if any(map(str.isalnum, sentence))]
