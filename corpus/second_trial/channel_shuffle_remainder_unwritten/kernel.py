"""Channel shuffle. The fault: nothing checks that groups divides the channels, which PyTorch
requires, so the remaining channels of the result are never written. (The report is of the same
missing checks; its symptom was a crash at groups=0.)

Models https://github.com/pytorch/pytorch/pull/181029
"""

import triton
import triton.language as tl


@triton.jit
def shuffle(x, out, C, L, groups, per_group, BLOCK: tl.constexpr):
    pid = tl.program_id(0).to(tl.int64)
    group, member, batch = pid % groups, pid // groups % per_group, pid // groups // per_group
    i = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + (batch * C + group * per_group + member) * L + i, mask=i < L)
    tl.store(out + (batch * C + member * groups + group) * L + i, v, mask=i < L)


def run(x, groups, repaired):
    B, C, L = x.shape
    if groups <= 0:
        raise ValueError("groups must be positive")
    if repaired and C % groups:
        raise ValueError("groups must divide the channels")
    out = x.new_empty(B, C, L)
    per_group = C // groups
    if out.numel() and per_group:
        shuffle[(B * groups * per_group, triton.cdiv(L, 256))](
            x.contiguous(), out, C, L, groups, per_group, 256
        )
    return out


def faulty(x, groups):
    return run(x, groups, False)


def fixed(x, groups):
    return run(x, groups, True)


def reference(x, groups):
    B, C, L = x.shape
    if C % groups:
        raise ValueError("groups must divide the channels")
    return x.reshape(B, groups, C // groups, L).transpose(1, 2).reshape(B, C, L).clone()
