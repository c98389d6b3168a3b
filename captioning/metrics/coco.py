"""The pycocoevalcap engine: its Java tokenizer and METEOR, and its own code for the rest.

Its Python wrappers of the Java programs write into site-packages, cannot time out and lose count
at a stray line break, so the programs are run from here.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from captioning.metrics import bleu, meteor
from captioning.metrics.arrays import Floats, Tokens
from captioning.metrics.cider import require_documents
from captioning.metrics.errors import MetricError, Unavailable
from captioning.metrics.files import packaged
from captioning.metrics.java import java
from captioning.metrics.metric import Batch, Measure, Measured


def tokenize_all(texts: Sequence[str]) -> list[Tokens]:
    from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS, STANFORD_CORENLP_3_4_1_JAR

    program = ["-cp", STANFORD_CORENLP_3_4_1_JAR, "edu.stanford.nlp.process.PTBTokenizer"]
    given = "".join(" ".join(text.split()) + "\n" for text in texts)
    try:
        found = java([*program, "-preserveLines", "-lowerCase"], packaged("tokenizer"), given)
        lines = _lines(found, len(texts))
    except Unavailable as reason:
        raise MetricError(
            f"The pycocoevalcap engine cannot run: {reason}. The native engine needs no Java."
        ) from reason
    return [tuple(word for word in line.split() if word not in PUNCTUATIONS) for line in lines]


def _bleu(batch: Batch) -> dict[str, Measured]:
    from pycocoevalcap.bleu.bleu import Bleu

    corpus, captions = Bleu(4).compute_score(*_by_row(batch), verbose=0)
    return {  # the statistics, which it does not give, serve for intervals alone
        key: replace(ours, captions=np.array(captions[n]), corpus=corpus[n])
        for n, (key, ours) in enumerate(bleu.bleu(batch).items())
    }


def _rouge_l(batch: Batch) -> dict[str, Measured]:
    from pycocoevalcap.rouge.rouge import Rouge

    _, scores = Rouge().compute_score(*_by_row(batch))
    # It matches an empty caption with an empty reference.
    return {"rouge_l": Measured.averaged(scores * [bool(s.caption) for s in batch.segments])}


def _cider_d(batch: Batch) -> dict[str, Measured]:
    from pycocoevalcap.cider.cider_scorer import CiderScorer, cook_refs, cook_test

    require_documents(batch)
    scorer, texts, size, scores = CiderScorer(), batch.joined(), len(batch.documents), []
    scorer.crefs = [cook_refs(map(" ".join, each)) for each in batch.documents.references()]
    scorer.compute_doc_freq()
    # It takes the length of its list of references for the number of documents.
    for start in range(0, len(texts), size):
        part = texts[start : start + size]
        scorer.ctest = [cook_test(caption) for caption, _ in part]
        scorer.crefs = [cook_refs(references) for _, references in part] + [[]] * (size - len(part))
        scores += scorer.compute_cider()
    return {"cider_d": Measured.averaged(scores)}


def _meteor(batch: Batch) -> dict[str, Measured]:
    program = ["-Xmx2G", "-jar", "meteor-1.5.jar", "-", "-", "-stdio", "-l", "en", "-norm"]
    program += ["-a", "data/paraphrase-en.gz"]  # it cannot find this by a path that has a space
    given = "".join(
        " ||| ".join(text.replace("|||", "") for text in ("SCORE", *references, caption)) + " \n"
        for caption, references in batch.joined()
    )
    lines = _lines(java(program, packaged("meteor"), given), len(batch.segments))
    counts = np.array([line.split() for line in lines], float)
    return {"meteor": Measured.of(_weighed(counts), meteor.formula)}


def _weighed(counts: Floats) -> Floats:
    """The program's counts as our statistics. They are: words and function words in the caption
    and reference; matches by matcher, kind of word and side; chunks; and words matched by side."""
    words, function, matches, chunks, matched = np.split(counts, [2, 4, 20, 21], axis=1)
    kinds = [meteor.DELTA, 1 - meteor.DELTA]
    whole = kinds[0] * (words - function) + kinds[1] * function
    match = np.einsum("pmks,m,k->ps", matches.reshape(-1, 4, 2, 2), meteor.WEIGHTS, kinds)
    chunks[(chunks[:, 0] == 1) & (matched == words).all(1)] = 0
    columns = match[:, 0], whole[:, 0], match[:, 1], whole[:, 1], chunks, matched.mean(1)
    return np.column_stack(columns)


def _by_row(batch: Batch) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    rows = list(enumerate(batch.joined()))
    return {row: texts for row, (_, texts) in rows}, {row: [text] for row, (text, _) in rows}


def _lines(output: str, expected: int) -> list[str]:
    if len(lines := output.split("\n")[:-1]) != expected:
        raise Unavailable(f"Java gave {len(lines):,} lines for {expected:,} texts")
    return lines


MEASURES: dict[str, Measure] = {
    **dict.fromkeys(["bleu1", "bleu2", "bleu3", "bleu4"], _bleu),
    "meteor": _meteor,
    "rouge_l": _rouge_l,
    "cider_d": _cider_d,
}
