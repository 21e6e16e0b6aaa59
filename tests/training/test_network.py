import numpy as np
import pytest
import torch

from pipeline_lib.models.paper import PaperNetwork
from pipeline_lib.training.examples import Examples
from pipeline_lib.training.loop import new_optimiser, train_epoch
from pipeline_lib.training.paper_scorer import PaperScorer
from pipeline_lib.training.predictors import new_network
from pipeline_lib.training.settings import Training
from tests.training.plain import plain_scores
from tests.training.prepared import MODEL, prepared_site

FLOAT32 = Training(bfloat16=False, device="cpu", epochs=1)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    return Examples([prepared_site(folder, name, 1, sensing=True) for name in "abc"], MODEL)


@pytest.fixture
def network(examples):
    torch.manual_seed(0)
    return new_network(examples)


def shapes(layers, inputs):
    for layer in layers:
        inputs = layer(inputs)
        yield tuple(inputs.shape[1:])


@torch.no_grad()
def test_layers_have_the_shapes_of_table_1():
    network = PaperNetwork(stations=2, pairs=256, lstm_width=256).eval()
    dynamic = list(shapes([*network.dynamic.early, *network.dynamic.late], torch.zeros(1, 1, 224, 336)))
    assert list(dict.fromkeys(dynamic))[:4] == [(32, 112, 168), (32, 56, 84), (64, 56, 84), (128, 28, 42)]
    static = list(shapes([*network.static.early, *network.static.late], torch.zeros(1, 3, 61, 41, 21)))
    assert list(dict.fromkeys(static))[1:4] == [(32, 31, 21, 11), (64, 31, 21, 11), (128, 16, 11, 6)]
    assert (dynamic[-1], static[-1], network.user(torch.zeros(1, 3)).shape[1]) == ((128,), (116,), 12)
    assert (network.lstm.input_size, network.lstm.num_layers) == (256, 2)


def test_evaluation_equals_encoding_every_window_separately(examples, network):
    windows = examples.windows[::7]
    ((scores, _),) = PaperScorer(network, examples, FLOAT32).scores([windows])
    torch.testing.assert_close(scores, plain_scores(network.eval(), examples, windows), atol=1e-5, rtol=1e-4)


def test_with_every_frame_fresh_the_gradients_are_the_plain_ones(examples, network, monkeypatch):
    # BatchNorm's batch differs when repeated frames are dropped, so compare at fixed statistics.
    network.eval()
    monkeypatch.setattr(network, "train", lambda mode=True: network)
    scorer = PaperScorer(network, examples, FLOAT32.model_copy(update={"fresh_frames": MODEL.window}))
    windows = examples.windows[[0, 1, 2, 30, 31, 60]]
    scorer.select(windows)
    fast = scorer.training_scores(windows, 1, np.random.default_rng(0))[0]
    gradients = [
        torch.autograd.grad(scores.logsumexp(1).sum(), list(network.parameters()))
        for scores in (fast, plain_scores(network, examples, windows))
    ]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_site_has_the_same_static_features_in_training_and_alone_in_evaluation(examples, network):
    scorer = trained(network, examples)
    in_training = scorer.memory["static"]
    assert (in_training[0] - in_training[1]).abs().max() > 0.1
    network.eval()
    for site in range(3):
        alone = scorer.encode_sites(np.array([site]))[site]
        # What is left is BatchNorm's n / (n - 1), on these small volumes.
        assert (alone - in_training[site]).abs().max() < 0.02


def test_fine_tuning_moves_neither_the_frozen_weights_nor_their_statistics(examples, network):
    before = {name: value.clone() for name, value in network.state_dict().items()}
    network.freeze_for_transfer()
    trained(network, examples)
    moved = {name for name, value in network.state_dict().items() if not torch.equal(value, before[name])}
    assert moved == {name for name in before if ".late." in name or name.startswith("head.")}


def test_training_starts_from_the_labels_frequencies(examples, network):
    scorer = PaperScorer(network, examples, FLOAT32)
    scorer.match_frequencies(examples.windows)
    ((scores, links),) = scorer.scores([examples.windows])
    for station in (0, 1):
        own = links.station == station
        frequencies = np.bincount(links.pairs[own, 0], minlength=network.pairs) / own.sum()
        assert scores[own].softmax(dim=1).mean(dim=0).numpy() == pytest.approx(frequencies, abs=0.03)


def test_a_grown_head_keeps_the_old_stations_scores(network):
    inputs = torch.randn(4, 3, 12), torch.randn(4, 3, 128), torch.randn(4, 116)
    before = network.eval()(*inputs)
    network.grow_head(5)
    torch.testing.assert_close(network(*inputs), before[:, [0, 1, 0, 1, 0]])


def trained(network, examples):
    scorer = PaperScorer(network, examples, FLOAT32)
    scorer.select(examples.windows)
    train_epoch(scorer, new_optimiser(network), examples.windows, FLOAT32, epoch=1, seed=0)
    return scorer
