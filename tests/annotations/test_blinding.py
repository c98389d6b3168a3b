import pytest

from annotations.blinding import shown_text


@pytest.mark.parametrize(
    ("styles", "shown"),
    [
        (
            ["a dog runs .", "A Dog runs", "<start> a dog  runs <end>", "A DOG RUNS.</s>"],
            "A dog runs.",
        ),
        (
            ["it is n't the dog 's", "It isn’t the dog’s.", "it isn ' t the dog ' s"],
            "It isn't the dog's.",
        ),
        (
            ["a dog , wet . it runs .", "A dog, wet. It runs.", "a dog, wet.it runs"],
            "A dog, wet. It runs.",
        ),
        (['a " stop " sign', "A “stop” sign.", "a `` stop '' sign ."], 'A "stop" sign.'),
        (["a t - shirt -lrb- red -rrb-", "A T-shirt (red)."], "A t-shirt (red)."),
        (
            ["a UNK at 3:30 p.m. in town", "A <unk> at 3:30 p.m. in town."],
            "A <unk> at 3:30 p.m. in town.",
        ),
        (["", " . ", "<end>"], ""),
    ],
)
def test_every_style_of_a_caption_is_shown_alike(styles, shown):
    assert {shown_text(style) for style in [*styles, shown]} == {shown}
