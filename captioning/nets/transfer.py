"""Starting a model from another's WordRNN (thesis §4.3)."""

from captioning.nets.captioner import Captioner


def transfer(source: Captioner, target: Captioner) -> None:
    """Copy the WordRNN, matching the vocabularies word by word: a new word keeps its random start.

    The image projection that feeds it comes too, if both models read the same features.
    """
    target.card.check_start(source.card)
    same_features = (
        source.card.encoder_digest == target.card.encoder_digest
        and source.card.encoder_variants == target.card.encoder_variants
        and source.feature_size == target.feature_size
    )
    shared = [word for word in target.vocabulary.words if word in source.vocabulary.ids]
    rows, source_rows = ([m.vocabulary.ids[word] for word in shared] for m in (target, source))
    weights = target.decoder.state_dict()
    for name, tensor in source.decoder.state_dict().items():
        if name.startswith(("words.embedding", "words.output")):
            weights[name][rows] = tensor[source_rows].cpu()
        elif name.startswith("words.") or (name.startswith("image.") and same_features):
            weights[name].copy_(tensor)
