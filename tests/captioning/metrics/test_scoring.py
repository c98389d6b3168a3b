import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioning.metrics import METRIC_NAMES, MetricError, References, tokenize, usual_sentences
from tests.support import references

TEXTS = {str(n): references(n) for n in range(1, 7)}
CAPTIONS = {"1": "a red square here", "2": "the picture is green", "3": "a blue thing"}


def score(captions, texts=TEXTS):
    return References(texts).score(captions.items())


@pytest.mark.parametrize("gap", ["\r", "\n", "\u2028", "\v", "\x85"])
def test_a_line_break_is_a_space_and_moves_no_other_caption(gap):
    broken = score(CAPTIONS | {"1": f"a red{gap}square here"})
    assert list(broken.captions.values()) == list(score(CAPTIONS).captions.values())


def test_meteors_separator_in_a_text_moves_no_other_caption():
    texts = TEXTS | {"1": ["a ||| red square", "!"]}
    odd, plain = score(CAPTIONS | {"1": "a ||| red"}, texts), score(CAPTIONS)
    assert (
        odd.captions["3", CAPTIONS["3"]]["meteor"]
        == plain.captions["3", CAPTIONS["3"]]["meteor"]
        > 0
    )


def test_a_handful_of_captions_takes_frequencies_from_all_the_references():
    alone, among = score({"1": CAPTIONS["1"]}), score(CAPTIONS)
    assert alone.corpus["cider_d"] == among.captions["1", CAPTIONS["1"]]["cider_d"] > 0
    assert "docs:6-" in alone.signature
    assert "only 6 images" in alone.warnings[-1]


def test_cider_is_missing_rather_than_zero_with_one_image():
    scores = score({"1": "a red square"}, {"1": TEXTS["1"]})
    assert "cider_d" not in scores.corpus
    assert "one image" in scores.missing["cider_d"]


@pytest.mark.parametrize("text", ["", " ... !"])
def test_an_empty_caption_scores_zero_and_is_counted(text):
    scores = score(CAPTIONS | {"2": text})
    assert set(scores.captions["2", text].values()) == {0}
    assert any("empty" in warning and warning.endswith(": 1.") for warning in scores.warnings)


def test_it_finds_a_caption_that_is_a_reference_in_another_style():
    assert score(CAPTIONS | {"1": "a plain red square ."}).leaked == {("1", "a plain red square .")}


def test_it_warns_of_a_gap_in_length():
    assert any("average 30.0 words" in warning for warning in score({"1": "red " * 30}).warnings)


def test_every_metric_works_without_java(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert list(score(CAPTIONS).corpus) == list(METRIC_NAMES)


def test_the_signature_follows_the_references():
    assert score(CAPTIONS).signature != score(CAPTIONS, TEXTS | {"6": ["Other."]}).signature


def test_it_refuses_an_unknown_metric():
    with pytest.raises(MetricError, match="'blue4'"):
        References(TEXTS).score(CAPTIONS.items(), ["blue4"])


def test_references_say_how_many_sentences_to_write():
    assert usual_sentences([["A dog on Main St. in the U.S. today."]]) == 1
    assert usual_sentences([["A dog. It runs."]]) == 6


@given(st.text())
def test_tokens_are_lower_case_and_hold_no_space(text):
    assert all(token.split() == [token.lower()] for token in tokenize(text))
