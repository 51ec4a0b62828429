"""Twenty training steps of a small network. It needs a GPU and PyTorch."""

# mypy: disable-error-code="import-not-found"
import torch

# Each run of a profile must launch the same kernels.
torch.manual_seed(0)
layers = torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)
model = torch.nn.Sequential(*layers).to("cuda")
optimizer = torch.optim.AdamW(model.parameters())
inputs, targets = torch.randn(2, 8192, 1024, device="cuda")

for _ in range(20):
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(model(inputs), targets)
    loss.backward()
    optimizer.step()
print(f"loss {loss.item():.3f}")
