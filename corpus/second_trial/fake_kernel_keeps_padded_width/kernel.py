"""A custom operator that combines experts' padded outputs and drops the padding. The fault: its
fake kernel still promises the padded width.

Models https://github.com/pytorch/pytorch/issues/182328
"""

import torch


def reference(expert_out, weights, hidden):
    if (
        expert_out.dim() != 3
        or weights.shape != expert_out.shape[:2]
        or not 0 <= hidden <= expert_out.shape[2]
    ):
        raise ValueError(
            "expected expert_out [M, topk, padded], weights [M, topk] and hidden <= padded"
        )
    mixed = (expert_out[:, :, :hidden].double() * weights.double()[:, :, None]).sum(1)
    return expert_out.new_empty(mixed.shape).copy_(mixed)


@torch.library.custom_op("trial::moe_combine_faulty", mutates_args=())
def faulty(expert_out: torch.Tensor, weights: torch.Tensor, hidden: int) -> torch.Tensor:
    return reference(expert_out, weights, hidden)


@torch.library.custom_op("trial::moe_combine_fixed", mutates_args=())
def fixed(expert_out: torch.Tensor, weights: torch.Tensor, hidden: int) -> torch.Tensor:
    return reference(expert_out, weights, hidden)


faulty.register_fake(
    lambda expert_out, weights, hidden: expert_out.new_empty(
        expert_out.shape[0], expert_out.shape[2]
    )
)
fixed.register_fake(
    lambda expert_out, weights, hidden: expert_out.new_empty(expert_out.shape[0], hidden)
)
