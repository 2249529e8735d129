"""What `--check` prints."""

from healthposts.runner.plan import Plan
from healthposts.torch_support.device import best_device, chosen_device, device_fault, gpu_name

GPU_PROFILES = ("gpu", "paper")
# A card that is sold as 24 GB reports from 22 GiB.
CARD_BYTES = 21 * 2**30


def describe(study: str, profile: str, plan: Plan) -> str:
    lines = [f"{study} ({profile}): {'NOT READY' if plan.problems else 'ready'}"]
    lines += [f"missing: {problem}" for problem in plan.problems]
    lines += [f"note: {notice}" for notice in plan.notices]
    # Asking torch takes seconds, so it is asked only where a GPU is expected.
    if chosen_device() in ("cuda", "mps") or profile in GPU_PROFILES:
        lines += _device_lines(profile)
    lines.append(f"fits: {plan.fits}")
    for llm, usage in plan.usage.items():
        sent, received = usage["prompt_tokens"], usage["completion_tokens"]
        cost = llm.cost(sent, received)
        price = "" if cost is None else f", costing {cost:,.2f} at your prices"
        lines.append(
            f"{llm.name}: about {usage['requests']:,} requests, {sent:,} tokens in and {received:,} out{price}"
        )
    return "\n  ".join(lines)


def _device_lines(profile: str) -> list[str]:
    import torch

    if not (name := gpu_name()):
        cause = "the CPU was chosen." if chosen_device() == "cpu" else device_fault("cuda")
        return ["device: CPU", f"note: this profile is sized for a 24 GB GPU, but {cause} The cpu profile needs none."]
    memory = torch.cuda.mem_get_info()[1] if best_device().type == "cuda" else torch.mps.recommended_max_memory()
    lines = [f"device: {name}, {memory / 2**30:.0f} GiB"]
    if profile in GPU_PROFILES and memory < CARD_BYTES:
        lines.append("note: this profile is sized for a 24 GB GPU. On this one, name smaller models.")
    return lines
