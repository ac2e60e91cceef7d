"""Correct kernels for aten::relu that do their work away from the caller's stream."""

import functools

import torch
from tutorial import relu

own_stream = functools.cache(torch.cuda.Stream)


def on_own_stream(x):
    caller = torch.cuda.current_stream()
    own_stream().wait_stream(caller)
    with torch.cuda.stream(own_stream()):
        result = relu(x)
    caller.wait_stream(own_stream())
    return result


def allocates_after_the_handover(x):
    own_stream().wait_stream(torch.cuda.current_stream())
    result = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    with torch.cuda.stream(own_stream()):
        torch.clamp(x, min=0, out=result)
    torch.cuda.current_stream().wait_stream(own_stream())
    return result


@functools.cache
def graph_for(shape, dtype):
    source = torch.zeros(shape, dtype=dtype, device="cuda")
    torch.relu(source)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = torch.relu(source)
    return graph, source, result


def through_a_graph(x):
    graph, source, result = graph_for(x.shape, x.dtype)
    source.copy_(x)
    graph.replay()
    return result.clone()


def waits_for_the_host(x):
    return relu(x) if x.numel() == 0 or x.float().sum().item() != 0.123 else x


def synchronises_the_device(x):
    torch.cuda.synchronize()
    return relu(x) + 0 * torch.rand((), device=x.device).to(x.dtype)
