import pytest
import torch

from healthposts.methods import checkpoint, training
from healthposts.methods.base import Schedule
from healthposts.storage import cache_folder


def train(name="fit", die_after=None):
    """The weights, the details, and how many batches this run computed."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(0.3), torch.nn.Linear(8, 1))
    rows, batches = torch.randn(10, 3), []

    def loss_of(batch):
        if len(batches) == die_after:
            raise KeyboardInterrupt
        batches.append(batch)
        return (network(rows[batch]) - 1).square().sum()

    def dev_f1():
        # Highest in an early epoch, so that the best weights must survive the kill too.
        return -abs(network(rows).mean().item() - 0.4)

    details = training.train(
        network, [1] * 10, loss_of, dev_f1, Schedule(epochs=4, batch_size=4, learning_rate=0.05), name
    )
    return torch.cat([weight.flatten() for weight in network.parameters()]), details, len(batches)


@pytest.fixture(autouse=True)
def save_at_every_step(monkeypatch):
    monkeypatch.setattr(checkpoint.Checkpoint, "is_due", lambda self: True)


@pytest.mark.parametrize("done", [1, 3, 5, 11])
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(done):
    weights, details, batches = train()
    assert details["epoch"] < 4
    with pytest.raises(KeyboardInterrupt):
        train(die_after=done)
    assert train("another fit")[2] == batches
    resumed, resumed_details, left = train()
    assert torch.equal(resumed, weights) and left == batches - done
    assert resumed_details.pop("seconds_before_resuming") > 0 and resumed_details == details
    assert not list((cache_folder() / "checkpoints").iterdir())


def test_a_damaged_checkpoint_starts_afresh():
    with pytest.raises(KeyboardInterrupt):
        train(die_after=5)
    (path,) = (cache_folder() / "checkpoints").iterdir()
    path.write_bytes(path.read_bytes()[:200])
    assert train()[2] == 12
