from django import forms

from captioning.metrics.method import ENGINES, NATIVE, PTB, TOKENIZERS
from captioning.metrics.registry import METRICS


class ScoringForm(forms.Form):
    metrics = forms.MultipleChoiceField(
        label="More metrics",
        choices=[(key, m.heading) for key, m in METRICS.items() if m.optional and not m.learned],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Beside BLEU, METEOR, ROUGE-L and CIDEr-D, for this dataset's systems and in "
        "its studies' reports. TER is slow on paragraphs, and SPICE needs Java.",
    )
    tokenizer = forms.ChoiceField(
        choices=[(name, name) for name in TOKENIZERS],
        initial=PTB,
        help_text="ptb gives the scores that papers report, for English. unicode reads any script.",
    )
    engine = forms.ChoiceField(
        choices=[(name, name) for name in ENGINES],
        initial=NATIVE,
        help_text="pycocoevalcap gives the same digits slowly, and needs Java.",
    )
