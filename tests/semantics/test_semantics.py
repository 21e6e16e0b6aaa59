from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from pipeline_lib.errors import InputError
from pipeline_lib.formats.box_table import read_box_table, write_box_table
from pipeline_lib.formats.insite.writer import TracedPath, paths_file_name, write_paths_file
from pipeline_lib.geometry.boxes import box_between, separations_m
from pipeline_lib.semantics import paper_features, propagation_features
from pipeline_lib.semantics.graph_network import StarNetwork
from pipeline_lib.semantics.samples import NO_TARGET, room_samples
from pipeline_lib.semantics.settings import Learning, Rooms
from pipeline_lib.simulation.rooms import draw_rooms, ends_m

TX_M, RX_M = (1, 5, 1), (13, 5, 1)
BLOCKER, MIRROR = box_between((6, 4, 0), (8, 6, 2.9)), box_between((5, 8, 0), (9, 9, 2))
BY_WALL, BY_MIRROR = ("R", (7, 0, 1)), ("R", (7, 8, 1))


def write_room(folder, frame, *paths):
    traced = [
        TracedPath(-70 - 3 * rank, 0, 5e-8, path[:1], [TX_M, *path[1:], RX_M])
        for rank, path in enumerate(paths)
    ]
    write_paths_file(folder / f"rays/run{frame:05d}/study" / paths_file_name("room", 1, 1, 2), [traced])


@pytest.fixture
def samples(tmp_path):
    write_box_table(tmp_path / "boxes.csv", {1: [BLOCKER, MIRROR], 2: [BLOCKER], 3: [MIRROR]})
    write_room(tmp_path, 1, BY_WALL, BY_MIRROR)
    write_room(tmp_path, 2, BY_WALL)
    write_room(tmp_path, 3, (), BY_MIRROR)
    (training,), (test,) = room_samples([tmp_path], Rooms(test_counts=[1]))  # the third has a line of sight
    return training, test


def test_the_target_is_on_the_strongest_path_that_touches_a_box(samples):
    assert [sample.target() for sample in samples] == [(1, 1), (NO_TARGET, 1)]
    assert samples[0].power_dbm == pytest.approx(-68.236, abs=1e-3)


def test_the_papers_vector(samples):
    sample = samples[0]
    assert paper_features.blockage(sample) == pytest.approx([0.45 / 2, 3.5 / 1])
    vector = paper_features.describe(sample).vector
    axis = PCA(1).fit(paper_features.environment_matrix(sample)).components_[0]
    assert vector == pytest.approx([*axis * np.sign(axis[np.abs(axis).argmax()]), 3.5])
    assert paper_features.describe(sample, np.min).vector[-1] == pytest.approx(0.225)


def test_the_better_semantics_aim_at_the_mirror_point(samples):
    sample = replace(samples[0], boxes=np.array([BLOCKER, box_between((6.5, 8, 0), (12, 9, 2))]))
    described = propagation_features.describe(sample)
    assert described.nodes[2:, 0].argmax() == 1
    assert described.departure[1] == pytest.approx(np.array([6, 3, 0]) / np.hypot(6, 3), abs=1e-5)


def test_the_graph_network_equals_one_star_at_a_time():
    torch.manual_seed(0)
    network, graphs = StarNetwork(6, Learning()).eval(), [torch.randn(size, 6) for size in (3, 6)]
    plain = []
    for nodes in graphs:
        for centre in range(2, len(nodes)):
            edges = torch.zeros(len(nodes), len(nodes))
            edges[centre], edges[:, centre], edges[centre, centre] = 1, 1, 0
            states = [network.standardise(nodes)]
            for mlp in network.mlps:
                states.append(mlp(states[-1] + edges @ states[-1]))
            plain.append(
                network.head(torch.cat([part for s in states for part in (s[centre], s.mean(dim=0))]))
            )
    torch.testing.assert_close(network([nodes.numpy() for nodes in graphs]), torch.stack(plain))


def test_the_full_study_has_the_papers_sizes_and_unseen_counts():
    counts = Rooms(training_samples=1475, test_samples=265).samples_by_count()
    assert (sorted(counts), sum(counts.values())) == (list(range(3, 13)), 1740)
    assert counts[4] + counts[8] + counts[12] == 265


def test_drawn_rooms_are_blocked_and_their_boxes_stand_inside():
    boxes = draw_rooms(Rooms(), 12)
    assert (separations_m(boxes, *ends_m(Rooms())).max(axis=0) < 0).any(axis=1).all()
    assert (np.abs(boxes[..., :3] - (7.5, 5, 1.5)) + boxes[..., 3:6] <= (7.5, 5, 1.5 + 1e-9)).all()


@given(st.lists(st.tuples(st.integers(0, 5), *[st.integers(1, 900)] * 7), min_size=1, max_size=20))
def test_a_box_table_reads_the_same_in_other_units_and_separators(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("boxes") / "boxes.csv"
    header = "My room\n\nFrame;X (cm);Y (cm);Z (cm);Length_cm;Width_cm;Height_cm;Yaw (deg)\n"
    path.write_text(header + "".join(";".join(map(str, row)) + "\n" for row in rows))
    for frame, boxes in read_box_table(path).items():
        own = np.array([row[1:] for row in rows if row[0] == frame])
        assert boxes == pytest.approx(own * [0.01, 0.01, 0.01, 0.005, 0.005, 0.005, np.pi / 180])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,x,y,z,length,width\n1,1,1,1,1,1", "no `height` column"),
        ("frame,x,y,z,length,width,height\n1,1,1,1,1,0,1", "csv:2: a box has a size"),
        ("frame,x,y,z,length,width,height\n7,1,1,1,1,1,1", "no box in frame 1"),
        ("frame,x,y,z,length,width,height\n1,100,1,1,1,1,1", "outside the room"),
        ("frame,x,y,z,length,width,height\n1,1,1,0,1,1,1", "not of its base"),
        ("frame,x,y,z,length,width,height\n1,1,1,1,1,1,1", "0 of the 1 blocked links"),
    ],
)
def test_faulty_boxes_are_named(tmp_path, text, message):
    (tmp_path / "boxes.csv").write_text(text)
    write_room(tmp_path, 1, BY_WALL)
    with pytest.raises(InputError, match=message):
        room_samples([tmp_path], Rooms())
