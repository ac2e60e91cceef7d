"""Softmaxes over -inf, and references that do or do not promise a result for it."""

import torch


def softmax(scores, mask):
    return torch.softmax(scores.double() + mask, -1).to(scores.dtype)


def attends_to_masked(scores, mask):
    return torch.softmax(scores.double() + mask.clamp(min=-1), -1).to(scores.dtype)


def of_logits(logits):
    return torch.softmax(logits.double(), -1).to(logits.dtype)


def zero_on_empty_rows(logits):
    return of_logits(logits).masked_fill(logits.isneginf().all(-1, keepdim=True), 0)


def zero_on_any_nan(logits):
    return of_logits(logits).nan_to_num(0)


def attention(q, k, v):
    weights = torch.softmax(q.double() @ k.double().mT / q.size(-1) ** 0.5, -1)
    return (weights @ v.double()).to(q.dtype)


def safe_attention(q, k, v):
    """PyTorch gives 0 for a row whose scores are all -inf."""
    wide = (each.double() for each in (q, k, v))
    return torch.nn.functional.scaled_dot_product_attention(*wide).to(q.dtype)
