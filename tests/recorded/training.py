"""One step of training resnet18."""

import torch
import torchvision

torch.manual_seed(0)
model = torchvision.models.resnet18(num_classes=10)
optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
loss = torch.nn.functional.cross_entropy(model(torch.randn(2, 3, 32, 32)), torch.tensor([3, 7]))
loss.backward()
optimiser.step()
print(f"loss {loss.item()!r}, weights {sum(each.sum().item() for each in model.parameters())!r}")
