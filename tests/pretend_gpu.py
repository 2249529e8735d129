"""A pretend CUDA card, so that a tensor left on the wrong device fails on any machine.

Every tensor really lives on the CPU. Those whose storage is marked report the device `cuda`, and follow its rules:
they mix with no CPU tensor but a scalar or an index, and become no NumPy array. The mark is on the storage, so views,
parameters and `.data` keep it. CUDA's own kernels and rounding are not imitated, and backward passes are not checked.
"""

import threading
import weakref
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from healthposts.torch_support import device
from healthposts.torch_support.hub import quiet_transformers

CPU, CARD = torch.device("cpu"), torch.device("cuda", 0)
NAME, MEMORY = "Pretend card", 24 * 2**30

# The results of these lie where their first argument does. Their other arguments may be on the CPU.
TOLERANT = {"copy_", "_pack_padded_sequence", "_pad_packed_sequence", "view_as", "expand_as", "__set__"}
INDEXING = {"__getitem__", "__setitem__", "index_put", "index_put_"}
# The processor waits for the card at each of these.
WAITS = {"item", "tolist", "nonzero", "unique", "__bool__", "__int__", "__float__", "__index__"}


class WrongDeviceError(BaseException):
    """Not an Exception, so that no handler in the code under test can hide it."""


class PretendCard(TorchFunctionMode):
    """`waits` counts the times that a result was read back, or a tensor was sent over, by the operation's name.

    `products` counts the linear layers that have run on the card.
    """

    def __init__(self):
        super().__init__()
        self.storages, self.waits, self.products = weakref.WeakSet(), Counter(), 0
        self._in_backward = False

    def bytes_held(self):
        return sum(storage.nbytes() for storage in self.storages)

    def holds(self, tensor):
        with torch._C.DisableTorchFunction():
            return tensor.untyped_storage() in self.storages

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        kwargs.pop("pin_memory", None)
        if name == "__get__":
            return self._attribute(function, args[0])
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._move(name, *args, **kwargs)
        if name in ("backward", "grad"):
            return self._backward(function, args, kwargs)
        if name in ("_parse_to", "device", "_has_compatible_shallow_copy_type"):
            return function(*args, **kwargs)
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        on_card = self._check(name, tensors, args, kwargs)
        if (target := kwargs.get("device")) is not None:
            arriving, on_card = not on_card, _is_card(target)
            kwargs["device"] = CPU if on_card else target
            if name in ("tensor", "as_tensor") and on_card and arriving:
                self.waits[name] += 1
                return self._placed(function(*args, **kwargs).clone())
        elif name == "new_tensor" and on_card:
            self.waits[name] += 1
        result = function(*args, **kwargs)
        if on_card:
            self.products += name == "linear"
            # A packed sequence keeps its batch sizes on the CPU.
            for each in tree_leaves(result[0] if name in ("_pack_padded_sequence", "_pad_packed_sequence") else result):
                if isinstance(each, torch.Tensor) and not any(each is given for given in tensors):
                    self._placed(each)
        return result

    def _check(self, name, tensors, args, kwargs):
        """Whether the operation runs on the card."""
        if not any(map(self.holds, tensors)):
            return False
        if self._in_backward:
            # The gradients that torch computes itself carry no mark.
            return True
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise WrongDeviceError("A tensor on the card cannot become a NumPy array.")
        if name in WAITS or name == "numpy" or (name in INDEXING and _has_mask_or_list(args[1])):
            self.waits[name] += 1
        if name in TOLERANT:
            return self.holds(args[0])
        if name in INDEXING:
            if not self.holds(args[0]) and any(self.holds(each) and each.dim() for each in tensors):
                raise WrongDeviceError(f"{name}: the tensor is on the CPU, and its index or value on the card.")
            # A slice is assigned by copying, which crosses devices.
            by_tensor = any(isinstance(each, torch.Tensor) for each in tree_leaves(args[1]))
            tensors = [each for each in args[2:3] if by_tensor and isinstance(each, torch.Tensor)]
        elif name.endswith("_") and not name.endswith("__") and not self.holds(tensors[0]):
            raise WrongDeviceError(f"{name}: a tensor on the CPU, even a scalar, is not changed by one on the card.")
        if name == "lstm" and isinstance(args[1], torch.Tensor):
            tensors = [each for each in tensors if each is not args[1]]
        if any(each.dim() and each.shape != (0,) and not each.is_meta and not self.holds(each) for each in tensors):
            raise WrongDeviceError(f"{name}: some tensors are on the card, and some on the CPU.")
        if isinstance(generator := kwargs.get("generator"), torch.Generator) and not hasattr(generator, "on_card"):
            raise WrongDeviceError(f"{name}: the tensor is on the card, and its generator on the CPU.")
        return name not in INDEXING or self.holds(args[0])

    def _attribute(self, getter, tensor):
        name, value = getattr(getter.__self__, "__name__", ""), getter(tensor)
        if name in ("device", "is_cpu", "is_cuda", "grad") and self.holds(tensor):
            if name == "grad":
                return value if value is None else self._placed(value)
            return {"device": CARD, "is_cpu": False, "is_cuda": True}[name]
        return value

    def _move(self, name, tensor, *args, copy=False, **kwargs):
        was_on_card = self.holds(tensor)
        if name in ("cpu", "cuda"):
            target, dtype = name, None
        elif args and isinstance(args[0], torch.Tensor):
            target, dtype = CARD if self.holds(args[0]) else args[0].device, args[0].dtype
        else:
            target, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        on_card = was_on_card if target is None else _is_card(target)
        if on_card != was_on_card:
            self.waits["to"] += 1
        moved = torch._C.TensorBase.to(tensor, CPU if on_card else target, dtype, copy=copy or on_card != was_on_card)
        return self._placed(moved) if on_card else moved

    def _backward(self, function, args, kwargs):
        """Checkpointed layers run again in a backward pass, and must find themselves on the same device."""
        run = torch.autograd._engine_run_backward

        def within(*args, **kwargs):
            with self, patch.object(self, "_in_backward", True):
                return run(*args, **kwargs)

        with patch.object(torch.autograd, "_engine_run_backward", within):
            return function(*args, **kwargs)

    def _placed(self, tensor):
        self.storages.add(tensor.untyped_storage())
        return tensor


def _is_card(target):
    return isinstance(target, int) or torch.device(target).type == "cuda"


def _has_mask_or_list(index):
    parts = index if isinstance(index, tuple) else (index,)
    return any(isinstance(part, list) or getattr(part, "dtype", None) == torch.bool for part in parts)


class _Generator(torch.Generator):
    def __new__(cls, device=CPU):
        return super().__new__(cls)

    def __init__(self, device=CPU):
        if _is_card(device):
            self.on_card = True


@contextmanager
def pretend_card(*, bf16=True):
    """Within this, torch finds a 24 GB card. Without `bf16`, it is an older one, such as a T4."""
    with quiet_transformers():
        # These look for a card when they are imported, and would remember it.
        import bitsandbytes  # noqa: F401
        import peft  # noqa: F401
    card, start_autocast, run_thread = PretendCard(), torch.autocast.__init__, threading.Thread.run

    def autocast(self, device_type, *args, **kwargs):
        start_autocast(self, "cpu" if device_type == "cuda" else device_type, *args, **kwargs)

    def thread(self):
        # Weights are loaded by threads, and a mode belongs to one.
        with card:
            run_thread(self)

    answers = {
        "is_available": True,
        "is_bf16_supported": bf16,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": NAME,
        "get_device_capability": (8, 6) if bf16 else (7, 5),
        "get_device_properties": SimpleNamespace(name=NAME, total_memory=MEMORY, major=8 if bf16 else 7, minor=5),
        "mem_get_info": (MEMORY, MEMORY),
        "memory_reserved": 0,
        "memory_allocated": 0,
        "is_current_stream_capturing": False,
        "empty_cache": None,
        "synchronize": None,
        "device": nullcontext(),
    }
    with ExitStack() as stack:
        for name, answer in answers.items():
            stack.enter_context(patch.object(torch.cuda, name, lambda *_, answer=answer, **__: answer))
        for patcher in (
            patch.dict("os.environ", HEALTHPOSTS_DEVICE="auto"),
            patch.object(torch.cuda, "get_rng_state", lambda *_: torch.get_rng_state()),
            patch.object(torch.cuda, "set_rng_state", lambda state, *_: torch.set_rng_state(state)),
            patch.object(torch.accelerator, "empty_cache", lambda: None),
            patch.object(torch.accelerator, "current_stream", lambda: SimpleNamespace(is_capturing=lambda: False)),
            patch.object(torch.backends.cudnn, "is_acceptable", lambda _: False),
            patch.object(torch.autocast, "__init__", autocast),
            patch.object(torch, "Generator", _Generator),
            patch.object(threading.Thread, "run", thread),
            # It compares the devices of tensors that it saw from inside an operation, where they are the CPU's.
            patch.dict("torch.utils.checkpoint._allowed_determinism_checks_to_fns", default=lambda each: each.shape),
            patch("transformers.modeling_utils.caching_allocator_warmup", lambda *_: None),
        ):
            stack.enter_context(patcher)
        device.device_fault.cache_clear()
        stack.callback(device.device_fault.cache_clear)
        with card:
            yield card
