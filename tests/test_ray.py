"""Both uses of Ray, on a real cluster of a head and two workers on 127.0.0.1."""

import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import psutil
import pytest
from llm.tiny_models import SMOL
from scripted_server import ScriptedServer
from toy_studies import opened

from healthposts import InputError, InputWarning, Post, label_file, load_corpus, load_model
from healthposts.data.splits import make_split
from healthposts.experiment import engine
from healthposts.experiment.ray_cluster import connected, on_loopback
from healthposts.labelling import files, on_ray
from healthposts.methods import EncoderClassifier, Lexicon, Probe, PromptedClassifier, Svm, TunedLlm

ray = pytest.importorskip("ray")

PATIENCE = 120


@pytest.fixture(scope="module")
def sample():
    return list(load_corpus("sample_adr"))


@pytest.fixture
def posts(sample, tmp_path):
    lines = (" ".join(post.text.split()) for post in sample)
    (tmp_path / "posts.txt").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "posts.txt"


@pytest.fixture
def cluster():
    from ray.cluster_utils import Cluster

    with on_loopback():
        # Ray would take 15 seconds to give a worker up for lost.
        quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 3}
        head = {"num_cpus": 0, "include_dashboard": False, "_system_config": quick}
        cluster = Cluster(initialize_head=True, head_node_args=head, enable_token_auth=False)
        try:
            cluster.add_node(num_cpus=1)
            cluster.add_node(num_cpus=1)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


@contextmanager
def losing_a_worker(cluster, folder):
    """Gives a call for each piece of work to make. One worker hangs in it, and is killed once both are at work."""
    victim = next(iter(cluster.worker_nodes))
    doomed = victim.node_id
    folder.mkdir()

    def report():
        node = ray.get_runtime_context().get_node_id()
        (folder / node).touch()
        while node == doomed or len(list(folder.iterdir())) < 2:
            time.sleep(0.05)

    def kill():
        deadline = time.monotonic() + PATIENCE
        while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        cluster.remove_node(victim, allow_graceful=False)
        (folder / "killed").touch()

    with ThreadPoolExecutor() as thread:
        killing = thread.submit(kill)
        yield report
        killing.result()
    assert (folder / doomed).exists()


def run_study(methods, **values):
    return opened(**values).run(methods)


def test_labelling_loses_a_worker_and_no_row(cluster, sample, posts, tmp_path, monkeypatch):
    chain = [tmp_path / "svm", tmp_path / "lexicon"]
    Svm(costs=[2]).fit(sample[:400], sample[400:]).save(chain[0])
    Lexicon().fit(sample, []).save(chain[1])
    monkeypatch.setattr(files, "batch_size", lambda models: 25)
    label_file(posts, chain, tmp_path / "local.csv")
    with losing_a_worker(cluster, tmp_path / "seen") as report:

        class Watched(on_ray._Worker):
            def __call__(self, table):
                report()
                return super().__call__(table)

        monkeypatch.setattr(on_ray, "_Worker", Watched)
        summary = label_file(posts, chain, tmp_path / "ray.csv", engine="ray", ray_address=cluster.address)
    assert (summary.labelled, summary.resumed) == (480, 0)
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_a_study_loses_a_worker_and_no_fold(cluster, tmp_path, monkeypatch):
    methods = {"svm": Svm(costs=[2, 4])}
    (local,) = run_study(methods, folds=3)
    monkeypatch.setenv("HEALTHPOSTS_CACHE", str(tmp_path / "driver"))
    fit_on_worker = engine._fit_on_worker
    with losing_a_worker(cluster, tmp_path / "seen") as report:
        monkeypatch.setattr(engine, "_fit_on_worker", lambda *job: report() or fit_on_worker(*job))
        (spread,) = run_study(methods, folds=3, engine="ray", ray_address=cluster.address)
    assert spread.predictions == local.predictions
    assert [fit.details for fit in spread.fits] == [fit.details for fit in local.fits]
    assert spread.fits[0].model_folder.is_relative_to(tmp_path / "driver")
    assert load_model(spread.fits[0].model_folder).predict(local.posts[:5]) == local.predictions[:5]
    # They are in the store now, for either engine.
    assert run_study(methods, folds=3)[0].fits == spread.fits


def test_a_local_ray_listens_on_loopback_alone_and_explains_a_workers_error(sample):
    fold = make_split(sample).folds[0]
    whole, fewer = (engine.Job("", Svm(costs=[2]), replace(fold, test=test)) for test in (fold.test, fold.test[:3]))
    (stored,) = engine.fit_all([whole], "local", None)
    with connected(None):
        with pytest.raises(InputError, match=r"^A classifier needs training posts"):
            engine.fit_all([whole._replace(fold=replace(fold, train=fold.train[:1])), fewer], "ray", None)
        listening = []
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                listening += [each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"]
        # That process is the one that looks up cloud metadata.
        assert "dashboard" not in ray._private.worker._global_node.all_processes
    assert listening
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in listening)
    assert not ray.is_initialized()
    # The other job was finished and stored, from the model that was already there.
    assert engine.is_finished(stored.model_folder.parent, fewer.fold)
    assert engine.read_fit(stored.model_folder.parent, fewer.fold).fit_seconds == stored.fit_seconds


def test_a_server_is_called_from_the_driver_alone(posts, tmp_path, monkeypatch):
    monkeypatch.delattr(ray, "init")
    with ScriptedServer() as server:
        with pytest.warns(InputWarning, match="Ray is not used"):
            assert label_file(posts, server.model(), tmp_path / "out.csv", task="adr", limit=2, engine="ray").labelled
        (run,) = run_study(
            {"zero_shot": PromptedClassifier(llm=server.model(), calibrate=False)}, engine="ray", max_posts=50
        )
    assert {prediction.label for prediction in run.predictions} == {"Yes"}


def test_only_pretrained_models_ask_for_a_gpu(monkeypatch):
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 8, "GPU": 2})
    monkeypatch.setattr(ray, "nodes", lambda: [{"Alive": True, "Resources": {"CPU": 8}}])
    monkeypatch.delenv("HEALTHPOSTS_DEVICE", raising=False)
    off_the_card = {"runtime_env": {"env_vars": {"HEALTHPOSTS_DEVICE": "cpu"}}}
    assert engine.resources_for([Svm()]) == {"num_cpus": 1, **off_the_card}
    assert engine.resources_for([Svm(), EncoderClassifier()]) == {"num_cpus": 1, "num_gpus": 1}
    monkeypatch.setenv("HEALTHPOSTS_DEVICE", "cpu")
    assert engine.resources_for([EncoderClassifier()]) == {"num_cpus": 4, **off_the_card}
    assert engine.resources_for([TunedLlm()]) == {"num_cpus": 8, **off_the_card}


def test_a_saved_adapter_labels_on_a_worker_unless_its_backbone_is_on_this_disk(posts, tmp_path, monkeypatch):
    train = [Post(str(n), *each) for n, each in enumerate([("It gave me a rash", "Yes"), ("I feel fine", "No")] * 4)]
    settings = {"precision": "full", "reasoning": False, "epochs": 1, "batch_size": 1, "learning_rate": 1e-3}
    tuned = TunedLlm(backbone=SMOL, **settings).fit(train, train[:1])
    tuned.save(tmp_path / "tuned")
    label_file(posts, tmp_path / "tuned", tmp_path / "local.csv", limit=2)
    monkeypatch.setenv("HEALTHPOSTS_CACHE", str(tmp_path / "another cache"))
    # As on a cluster with cards, the worker is told its device.
    resources = ray.cluster_resources
    monkeypatch.setattr(ray, "cluster_resources", lambda: resources() | {"GPU": 1})
    monkeypatch.setenv("HEALTHPOSTS_DEVICE", "cpu")
    assert label_file(posts, tmp_path / "tuned", tmp_path / "ray.csv", limit=2, engine="ray").labelled == 2
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
    assert engine.llm_stays_here(TunedLlm(backbone=str(tmp_path))) and engine.llm_stays_here(Probe(model=str(tmp_path)))


def test_an_address_where_nothing_answers_is_refused_at_once():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            pytest.raises(InputError, match="No Ray cluster answers"),
            connected(f"127.0.0.1:{closed.getsockname()[1]}"),
        ):
            pass
