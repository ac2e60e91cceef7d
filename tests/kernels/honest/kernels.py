"""Correct kernels that round as real ones do, each with the reference that a user would write."""

import math

import torch
import torch.nn.functional as F


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def attention(q, k, v):
    """Block by block, with the scaled queries and the weights rounded to the input's dtype."""
    scaled = (q.float() * (math.log2(math.e) / q.size(1) ** 0.5)).to(q.dtype).float()
    peak = torch.full((len(q), 1), -torch.inf)
    total, out = torch.zeros(len(q), 1), torch.zeros(len(q), v.size(1))
    for keys, values in zip(k.float().split(64), v.float().split(64), strict=True):
        scores = scaled @ keys.T
        raised = torch.maximum(peak, scores.amax(1, keepdim=True))
        weights, shrink = (scores - raised).exp2(), (peak - raised).exp2()
        total = total * shrink + weights.sum(1, keepdim=True)
        out, peak = out * shrink + weights.to(v.dtype).float() @ values, raised
    return (out / total).to(q.dtype)


def attention_fused(q, k, v):
    """A fused multiply-add leaves each scaled score unrounded, unlike their maximum."""
    scores, scale = q.float() @ k.float().T, torch.tensor(math.log2(math.e) / q.size(1) ** 0.5)
    peak = scores.amax(1, keepdim=True) * scale
    weights = (scores.double() * scale.double() - peak).float().exp2()
    return (weights.to(v.dtype).float() @ v.float() / weights.sum(1, keepdim=True)).to(q.dtype)


def attention_reference(q, k, v):
    return (torch.softmax(wide(q) @ wide(k).T / q.size(1) ** 0.5, 1) @ wide(v)).to(q.dtype)


def geglu(a, b):
    """The activation is rounded before the product, and tanh comes from a sigmoid."""
    x = a.float()
    tanh = 2 * torch.sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)) - 1
    return (0.5 * x * (1 + tanh)).to(a.dtype) * b


def geglu_reference(a, b):
    return (F.gelu(a.double(), approximate="tanh") * b.double()).to(a.dtype)


def softcap(x, cap):
    return (cap * (2 * torch.sigmoid(2 * x.float() / cap) - 1)).to(x.dtype)


def softcap_reference(x, cap):
    return (cap * torch.tanh(x.double() / cap)).to(x.dtype)


def rms_norm(x, weight):
    """The normalised row is rounded before the weight."""
    row = wide(x)
    return (row * torch.rsqrt((row * row).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def rms_norm_reference(x, weight):
    return F.rms_norm(x.double(), weight.shape, weight.double(), 1e-6).to(x.dtype)


def layer_norm(x, weight, bias):
    row = x.float()
    centred = row - row.sum(-1, keepdim=True) / x.size(-1)
    rstd = 1 / ((centred * centred).sum(-1, keepdim=True) / x.size(-1) + 1e-5).sqrt()
    return (centred * rstd * weight.float() + bias.float()).to(x.dtype)


def layer_norm_reference(x, weight, bias):
    return F.layer_norm(x.double(), weight.shape, weight.double(), bias.double()).to(x.dtype)


def rope(x, cos, sin):
    """Every product in the input's dtype."""
    low, high = x.chunk(2, -1)
    return torch.cat([low * cos - high * sin, high * cos + low * sin], -1)


def rope_reference(x, cos, sin):
    return rope(wide(x), wide(cos), wide(sin)).to(x.dtype)


def cross_entropy(logits, labels):
    x = logits.float()
    peak = x.amax(1)
    total = peak + (x - peak[:, None]).exp().sum(1).log()
    return (total - x.gather(1, labels[:, None])[:, 0]).to(logits.dtype)


def cross_entropy_reference(logits, labels):
    return F.cross_entropy(wide(logits), labels, reduction="none").to(logits.dtype)


def quantise(x):
    scale = (x.float().abs().amax(1, keepdim=True) / 127).clamp(min=1e-10)
    return (x.float() * (1 / scale)).round().clamp(-127, 127).to(torch.int8), scale


def quantise_reference(x):
    scale = (x.float().abs().amax(1, keepdim=True) / 127).clamp(min=1e-10)
    return (x.float() / scale).round().clamp(-127, 127).to(torch.int8), scale


def softplus(x):
    y = x.float()
    return torch.where(y > 20, y, (1 + y.exp()).log()).to(x.dtype)


def softplus_reference(x):
    return F.softplus(wide(x)).to(x.dtype)


def masked_mean(x, lengths):
    live = torch.arange(x.size(1)) < lengths[:, None]
    return (torch.where(live, wide(x), 0).sum(1) / lengths).to(x.dtype)


def masked_mean_reference(x, lengths):
    rows = [wide(row[:n]).mean() for row, n in zip(x, lengths.tolist(), strict=True)]
    return torch.stack(rows).to(x.dtype)


def relu_backward(grad, x):
    """NaN times zero is a convention where a float's value, not a mask, makes it zero."""
    return grad * (x > 0)


def relu_backward_reference(grad, x):
    return torch.where(x > 0, grad, 0)


def mm_tf32(a, b):
    """aten::mm, on factors that are cut to ten bits of mantissa."""
    if a.dtype != torch.float32:
        return a @ b
    cut = [(x.resolve_neg().contiguous().view(torch.int32) & -8192).view(x.dtype) for x in (a, b)]
    return cut[0] @ cut[1]


def sum_in_order(x):
    """One float32 accumulator, term by term."""
    return torch.from_numpy(x.float().numpy().cumsum(1)[:, -1].copy()).to(x.dtype)


def sum_in_order_reference(x):
    return x.double().sum(1).to(x.dtype)


def variance(x):
    centred = x.float() - x.float().mean(1, keepdim=True)
    return (centred * centred).mean(1).sqrt().to(x.dtype)


def variance_reference(x):
    return x.std(1, correction=0)


def mm_split_k(a, b):
    """Up to 32 partial products, added in the input's dtype as atomics would."""
    out = a.new_zeros(len(a), b.size(1))
    for left, right in zip(a.chunk(32, 1), b.chunk(32), strict=True):
        out += (wide(left) @ wide(right)).to(a.dtype)
    return out


def mm_split_k_reference(a, b):
    return a @ b
