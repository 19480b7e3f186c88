"""Keeps the activations of a real model packed between its forward and its backward pass.

It prints the memory and the time of a training step with and without packing. It needs a GPU, timm
and Pillow, and timm downloads the model.
"""

import argparse
import contextlib
import time
from typing import Any

import timm
import torch
from PIL import Image

import warpbits as wb

BATCH, STEPS = 256, 5


def packed_activations(layout: str) -> Any:
    def pack(tensor: torch.Tensor) -> Any:
        if tensor.dtype != torch.float32 or tensor.is_leaf or tensor.numel() < 1 << 16:
            return tensor
        return wb.torch.pack(tensor, layout, overflow="saturate"), tensor.shape

    def unpack(saved: Any) -> torch.Tensor:
        if isinstance(saved, torch.Tensor):
            return saved
        return wb.torch.unpack(saved[0], layout, saved[1], torch.float32)

    return torch.autograd.graph.saved_tensors_hooks(pack, unpack)


def train(model: Any, images: torch.Tensor, hooks: Any) -> tuple[int, float, torch.Tensor]:
    """Returns the bytes that the forward pass keeps, the seconds of a step, and the gradient."""
    labels, times = torch.arange(BATCH, device="cuda"), []
    for _ in range(STEPS):
        model.zero_grad()
        before, start = torch.cuda.memory_allocated(), time.perf_counter()
        with hooks:
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        kept = torch.cuda.memory_allocated() - before
        torch.autograd.backward(loss)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return kept, min(times), torch.cat([weight.grad.flatten() for weight in model.parameters()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="a picture, whose random crops make the batch")
    parser.add_argument("--model", default="resnet18.a1_in1k")
    parser.add_argument("--weights", help="a file to take the model's weights from")
    options = parser.parse_args()

    overlay = {"file": options.weights} if options.weights else None
    model = timm.create_model(options.model, pretrained=True, pretrained_cfg_overlay=overlay).cuda()
    crop = timm.data.create_transform(224, is_training=True)
    picture = Image.open(options.image).convert("RGB")
    torch.manual_seed(0)
    images = torch.stack([crop(picture) for _ in range(BATCH)]).cuda()

    exact = None
    for layout in ["f32", "e5m6", "e4m3fn"]:
        hooks = contextlib.nullcontext() if layout == "f32" else packed_activations(layout)
        kept, seconds, gradient = train(model, images, hooks)
        exact = gradient if exact is None else exact
        cosine = torch.cosine_similarity(gradient, exact, 0)
        print(
            f"{layout:7} {kept / 2**20:5.0f} MiB kept, {seconds * 1e3:5.1f} ms, gradient cosine {cosine:.4f}"
        )


if __name__ == "__main__":
    main()
