"""Calls torchvision's operators as a detector would, forward and backward."""

import torch
from torchvision import ops

torch.manual_seed(0)
for channels, height, width, count in (8, 10, 12, 5), (4, 7, 9, 3):
    features = torch.randn(2, channels, height, width, requires_grad=True)
    corners = torch.rand(count, 2) * 3
    boxes = torch.cat([corners, corners + 1 + torch.rand(count, 2) * 3], 1)
    rois = torch.cat([torch.randint(2, (count, 1)), boxes], 1)
    ops.nms(boxes, torch.rand(count), 0.5)
    for pool in ops.roi_align, ops.roi_pool, ops.ps_roi_align, ops.ps_roi_pool:
        pool(features, rois, (2, 2)).sum().backward()
    offsets = torch.randn(2, 18, height - 2, width - 2, requires_grad=True)
    weight = torch.randn(3, channels, 3, 3, requires_grad=True)
    ops.deform_conv2d(features, offsets, weight).sum().backward()
