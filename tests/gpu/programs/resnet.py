"""Two training steps of ResNet-50 on random images."""

import torch
import torchvision
from protocol import fact, torch_reading

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
ballast = torch.empty(1 << 30, dtype=torch.uint8, device="cuda")  # site: ballast
model = torchvision.models.resnet50().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
images = torch.randn(16, 3, 224, 224, device="cuda")
labels = torch.randint(1000, (16,), device="cuda")

for step in range(2):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    fact(f"millionths_of_loss_{step}", loss.item() * 1e6)

del ballast
torch_reading("trained")
torch.cuda.empty_cache()
torch_reading("end")
