"""Beam search, written once for every family. A beam of one is greedy decoding."""

import torch
from torch import Tensor

from captioning.nets.layers import State, WordRNN
from captioning.nets.settings import MAX_PARAGRAPH_TOKENS, MAX_SENTENCE_WORDS, Decoding
from captioning.nets.vocabulary import END, FULL_STOP, PAD, UNKNOWN

NEVER = -torch.inf


def search(
    words: WordRNN, context: Tensor, decoding: Decoding, earlier: Tensor | None = None
) -> Tensor:
    """The best tokens (B, T), padded, for each context vector (B, E).

    `earlier` (B, any) is the paragraph so far, whose trigrams may be blocked too.
    """
    batch, beam, device = len(context), decoding.beam, context.device
    limit = MAX_SENTENCE_WORDS + 1 if decoding.sentences == 1 else MAX_PARAGRAPH_TOKENS
    first_rows = torch.arange(batch, device=device)[:, None] * beam
    context = context.repeat_interleave(beam, dim=0)
    tokens = torch.empty(batch * beam, 0, dtype=torch.long, device=device)
    earlier = tokens if earlier is None else earlier.repeat_interleave(beam, dim=0)
    totals = torch.full((batch, beam), NEVER, device=device)
    totals[:, 0] = 0  # the beams start alike, so only one may grow
    done = torch.zeros(batch * beam, dtype=torch.bool, device=device)
    state: State | None = None

    for position in range(limit):
        scores, state = words.step(context, tokens, state)
        _keep_grammar(scores, tokens, last=position == limit - 1)
        if decoding.block_trigrams and position >= 2:
            _block_trigrams(scores, torch.cat([earlier, tokens], dim=1))
        scores.masked_fill_(done[:, None], NEVER)
        scores[:, PAD] = torch.where(done, 0, NEVER)

        candidates = totals.view(-1, 1) + scores  # (B × beam, V)
        lengths = (tokens != PAD).sum(1) + ~done
        ranked = candidates / lengths[:, None] ** decoding.length_penalty
        best = ranked.view(batch, -1).topk(beam).indices
        totals = candidates.view(batch, -1).gather(1, best)
        rows = (first_rows + best // scores.shape[1]).flatten()
        chosen = (best % scores.shape[1]).flatten()

        tokens = torch.cat([tokens[rows], chosen[:, None]], dim=1)
        state = (
            state[:, rows] if isinstance(state, Tensor) else (state[0][:, rows], state[1][:, rows])
        )
        done = done[rows] | (chosen == END) | ((tokens == FULL_STOP).sum(1) >= decoding.sentences)
        if done.all():
            break
    return tokens[::beam]


def _keep_grammar(scores: Tensor, tokens: Tensor, last: bool) -> None:
    """No <unk>, no empty sentence, and no end but after a full stop."""
    scores[:, UNKNOWN] = NEVER
    if last:
        scores[:, END + 1 :] = NEVER
    if tokens.shape[1] == 0:
        scores[:, [FULL_STOP, END]] = NEVER
    else:
        after_stop = tokens[:, -1] == FULL_STOP
        scores[:, FULL_STOP].masked_fill_(after_stop, NEVER)
        scores[:, END].masked_fill_(~after_stop, NEVER)


def _block_trigrams(scores: Tensor, history: Tensor) -> None:
    """Forbid each word that has followed the last two before. A sentence may always end."""
    repeats = (history[:, :-2] == history[:, -2:-1]) & (history[:, 1:-1] == history[:, -1:])
    followers = history[:, 2:]
    scores.scatter_(1, torch.where(repeats & (followers != FULL_STOP), followers, UNKNOWN), NEVER)
