"""Times dear-i3d on a GPU in evact and in PyTorch, side by side. scripts/check_core builds evact's side.

PyTorch finds its clips on the GPU, as if its loader hid all copying, unless its name says "from pinned memory".
evact always starts from ordinary host memory.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
import torch._inductor.config
from torch import Tensor, nn

from dear import Dear
from i3d import make_i3d
from timing import Contestant, milliseconds, race, run_program

PROGRAM = Path(__file__).resolve().parents[2] / "build-core" / "bin" / "evact-core-benchmark"
CLASSES = 101
CLIP_SHAPE = (3, 32, 224, 224)
LARGEST_NORM = 40
STEPS = 100

Work = Callable[[], object]


def ours(task: str, batch: int) -> Contestant:
    return lambda: float(run_program(str(PROGRAM), task, "cuda", "bf16", batch, STEPS).split()[0])


def timed(work: Work) -> Contestant:
    def repeat(count: int) -> None:
        for _ in range(count):
            work()
        torch.cuda.synchronize()

    def contestant() -> float:
        repeat(10)
        return milliseconds(lambda: repeat(STEPS)) / STEPS

    return contestant


def recorded(work: Work) -> Work:
    """All of the work as one CUDA graph, which leaves less to the host than torch.compile's own graphs do."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        work()
    # The graph reads the tensors that `work` holds, so that has to live as long.
    return lambda: (graph.replay(), work)


def channels_last(model: nn.Module) -> nn.Module:
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.Conv3d):
            layer.to(memory_format=torch.channels_last_3d if layer.weight.dim() == 5 else torch.channels_last)
    return model


def random_clips(batch: int, fast: bool) -> Tensor:
    clips = torch.randn(batch, *CLIP_SHAPE, device="cuda")
    return clips.to(torch.bfloat16, memory_format=torch.channels_last_3d) if fast else clips


def training_step(batch: int, mode: str | None) -> Work:
    """Without a mode of torch.compile it is the reference's recipe: fp32, eager and PyTorch's default optimiser."""
    fast = mode is not None
    model = Dear(CLASSES, annealing=0.5).cuda()
    loss = torch.compile(channels_last(model), dynamic=False, mode=mode) if fast else model
    parameters = list(model.parameters())
    optimiser = torch.optim.SGD(parameters, 0.001, 0.9, weight_decay=1e-4, nesterov=True, fused=fast or None)
    clips = random_clips(batch, fast)
    labels = torch.randint(CLASSES, (batch,), device="cuda")

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=fast):
            value = loss(clips, labels, torch.rand(4, device="cuda").argsort())
        value.backward()
        if fast:  # the fused kernel divides by this as it goes, which saves a pass over the gradients
            norm = nn.utils.get_total_norm([each.grad for each in parameters])
            optimiser.grad_scale = (norm / LARGEST_NORM).clamp(min=1)
        else:
            nn.utils.clip_grad_norm_(parameters, LARGEST_NORM)
        optimiser.step()

    return recorded(step) if fast else step


def inference_peers(batch: int, mode: str | None) -> dict[str, Contestant]:
    fast = mode is not None
    model = make_i3d(CLASSES).cuda()
    if fast:
        model = torch.compile(channels_last(model).bfloat16(), dynamic=False, mode=mode)
    clips = random_clips(batch, fast)
    pinned = clips.float().cpu().pin_memory()
    arrived = pinned.cuda()
    logits = torch.empty(batch, CLASSES, device="cuda")

    def forward() -> None:
        # Freezing folds the batch norms into the convolutions.
        with torch.no_grad(), torch._inductor.config.patch(freezing=True):
            logits.copy_(model(clips))

    work = recorded(forward) if fast else forward

    def from_gpu() -> Tensor:
        work()
        return logits.cpu()

    def from_host() -> Tensor:
        clips.copy_(arrived.copy_(pinned, non_blocking=True))
        return from_gpu()

    return {peer_name(mode): timed(from_gpu), f"{peer_name(mode)}, from pinned memory": timed(from_host)}


def peer_name(mode: str | None) -> str:
    return "fp32, eager" if mode is None else f"bf16, {mode.removesuffix('-no-cudagraphs')} compile"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["train", "infer"])
    parser.add_argument("--max-autotune", action="store_true", help="adds that mode, which compiles for minutes")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not PROGRAM.exists() or not torch.cuda.is_available():
        raise SystemExit("error: this needs a GPU, and the program that scripts/check_core builds")

    torch.backends.cudnn.benchmark = True
    modes = [None, "default", *(["max-autotune-no-cudagraphs"] if options.max_autotune else [])]
    print(f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}, {torch.cuda.get_device_name()}")
    if options.only != "infer":
        peers = {peer_name(mode): timed(training_step(8, mode)) for mode in modes}
        race("A training step, batch 8", {"evact": ours("train", 8), **peers}, options.rounds)
    if options.only != "train":
        for batch in (1, 8):
            peers = {name: peer for mode in modes for name, peer in inference_peers(batch, mode).items()}
            race(f"Inference, batch {batch}", {"evact": ours("infer", batch), **peers}, options.rounds)


if __name__ == "__main__":
    main()
