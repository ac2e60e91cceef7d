"""The weight gradient of a linear head, summed over chunks of tokens. The fault: the running sum
has the weight's dtype, so it is rounded after every chunk.

https://github.com/linkedin/Liger-Kernel/pull/830
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(grad_logits, hidden, repaired):
    (tokens, vocab), width = grad_logits.shape, hidden.size(1)
    # A chunk of logits takes about as much memory as the hidden states.
    chunks = max(1, -(-vocab // max(width, 1)))
    step = 1 << max(-(-tokens // chunks) - 1, 0).bit_length()
    total = hidden.new_zeros(vocab, width)
    if repaired:
        total = wide(total)
    for start in range(0, tokens, step):
        part = slice(start, start + step)
        total += wide(grad_logits[part]).T @ wide(hidden[part])
    return total.to(hidden.dtype)


def faulty(grad_logits, hidden):
    return run(grad_logits, hidden, False)


def fixed(grad_logits, hidden):
    return run(grad_logits, hidden, True)


def reference(grad_logits, hidden):
    return (wide(grad_logits).T @ wide(hidden)).to(hidden.dtype)
