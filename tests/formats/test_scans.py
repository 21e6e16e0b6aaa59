import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pypcd4 import Encoding, PointCloud

from pipeline_lib.errors import InputError
from pipeline_lib.formats import scans, text_points
from pipeline_lib.formats.scans import read_scan, write_scan

LOCAL_M = np.random.default_rng(0).uniform(0, 60, (40, 3)).round(3)
UTM_M = (LOCAL_M + np.array([691_000, 5_334_000, 520])).round(3)
TWO_POINTS = [[1.5, -2, 3], [4, 5, 6.25]]


def read(path):
    return np.concatenate(list(read_scan(path)))


def rows(points):
    return "".join(f"{x!r} {y!r} {z!r}\n" for x, y, z in points.tolist())


def write_text_ply(path, points):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    path.write_text(header + rows(points))


def pcd_writer(encoding, dtype=np.float64):
    def write(path, points):
        fields = [np.zeros(len(points)), *points.T]
        PointCloud.from_points(fields, ("intensity", *"xyz"), (np.uint8, *[dtype] * 3)).save(path, encoding)

    return write


def write_las(path, points):
    header = laspy.LasHeader(point_format=3)
    header.offsets, header.scales = np.floor(points.min(axis=0)), [0.001] * 3
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.write(path)


WRITERS = {
    "binary.ply": write_scan,
    "text.PLY": write_text_ply,
    "text.pcd": pcd_writer(Encoding.ASCII),
    "binary.pcd": pcd_writer(Encoding.BINARY),
    "compressed.pcd": pcd_writer(Encoding.BINARY_COMPRESSED),
    "scan.las": write_las,
    "scan.laz": write_las,
    "scan.xyz": lambda path, points: path.write_text(rows(points)),
}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(scans, "CHUNK_POINTS", 7)
    monkeypatch.setattr(text_points, "BLOCK_CHARACTERS", 100)


@pytest.mark.parametrize("name", WRITERS)
def test_georeferenced_points_keep_their_millimetres(tmp_path, small_chunks, name):
    WRITERS[name](tmp_path / name, UTM_M)
    np.testing.assert_allclose(read(tmp_path / name), UTM_M, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", [name for name in WRITERS if ".la" not in name])
def test_points_that_are_not_finite_are_dropped_and_counted(tmp_path, caplog, name):
    points = LOCAL_M.copy()
    points[[0, 1, 2], [0, 1, 2]] = np.nan, np.inf, -np.inf
    WRITERS[name](tmp_path / name, points)
    np.testing.assert_allclose(read(tmp_path / name), LOCAL_M[3:])
    assert "dropped 3 of 40" in caplog.text


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "scan.xyz"])
def test_a_file_cut_at_any_byte_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, LOCAL_M[:4])
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read(path)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_of_another_kind_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(1).bytes(5000))
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


def test_big_endian_ply_with_other_properties_and_faces(tmp_path):
    vertices = np.zeros(len(LOCAL_M), [("red", "u1"), ("z", ">f4"), ("y", ">f4"), ("x", ">f4")])
    vertices["x"], vertices["y"], vertices["z"] = LOCAL_M.T
    header = (
        "ply\nformat binary_big_endian 1.0\ncomment from a scanner\nelement vertex 40\nproperty uchar red\n"
        "property float z\nproperty float y\nproperty float x\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
    face = b"\3" + np.arange(3, dtype=">i4").tobytes()
    (tmp_path / "mesh.ply").write_bytes(header.encode() + vertices.tobytes() + face)
    np.testing.assert_array_equal(read(tmp_path / "mesh.ply"), LOCAL_M.astype(np.float32))


def test_faces_of_a_text_ply_are_not_points(tmp_path):
    path = tmp_path / "mesh.ply"
    write_text_ply(path, LOCAL_M)
    faces = "element face 1\nproperty list uchar int vertex_indices\nend_header\n\n"
    path.write_text(path.read_text().replace("end_header\n", faces) + "3 0 1 2\n", newline="\r\n")
    np.testing.assert_array_equal(read(path), LOCAL_M)


def test_georeferenced_float32_is_refused(tmp_path):
    pcd_writer(Encoding.BINARY, np.float32)(tmp_path / "scan.pcd", UTM_M)
    with pytest.raises(InputError, match="32-bit coordinates"):
        read(tmp_path / "scan.pcd")


@pytest.mark.parametrize("name", ["binary.ply", "binary.pcd", "compressed.pcd"])
def test_files_that_load_whole_have_a_size_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(scans, "MAX_WHOLE_FILE_BYTES", 500)
    WRITERS[name](tmp_path / name, LOCAL_M)
    with pytest.raises(InputError, match="the limit for binary"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "1.5 -2 3\n4 5 6.25",
        "\ufeff  1.5   -2 3 255 0 0\r\n\r\n4 5 625e-2 0 0 0\r\n",
        "//X,Y,Z,Intensity\n1.5,-2,3,9\n4,5,6.25,9\n",
        'Hall 2;;\n;;\n"Z";"Y";"X"\nm;m;m\n"3";"-2";"1.5"\n;;\n6.25;5;4\n',
        ",x,y,z\n0,1.5,-2,3\n1,4,5,6.25\n",
        "name\tx_m\ty_m\tz_m\nP1\t1.5\t-2\t3\nP2\t4\t5\t6.25\n",
        "X (m) Y (m) Z (m) R G B\n1.5 -2 3 7 8 9\n4 5 6.25 7 8 9\n",
        "x_normal,x,y,z\n0,1.5,-2,3\n0,4,5,6.25\n",
        "2024 survey\n# columns are x y z\n1.5 -2 3\n# second station\n4 5 6.25\n",
        "Easting,Northing,Height\n1.5,-2,3\n4,5,6.25\n",
    ],
)
def test_xyz_as_people_save_it(tmp_path, text):
    (tmp_path / "scan.xyz").write_bytes(text.encode())
    assert read(tmp_path / "scan.xyz").tolist() == TWO_POINTS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.xyz", b"1 2 3\n" * 30 + b"\n4 5", r"xyz:32: '4 5' is not a whole point"),
        ("scan.xyz", b"1 2\n3 4 5\n", "xyz:1: .* not a whole point"),
        ("scan.xyz", b"1,5;2,5;3,5\n", "decimal points"),
        ("scan.xyz", b"1,5 2,5 3,5\n", "decimal points"),
        ("scan.csv", b"id,E,N,H\n1,2,3,4\n", "csv:1: the heading does not say"),
        ("scan.xyz", "1 2 3\n".encode("utf-16"), "not UTF-8"),
        ("scan.xyz", b"1 2 3 " * 20_000, "a point per line"),
        ("scan.xyz", b"", "no rows"),
        ("scan.xyz", b"nan nan nan\n", "no finite point"),
        ("scan.ply", b"ply\nelement vertex 1\nproperty float a\nend_header\n", "no x, y and z"),
        ("scan.e57", b"", "not a known kind"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_files_get_their_cause(tmp_path, small_chunks, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@given(
    arrays(float, st.tuples(st.integers(1, 9), st.just(3)), elements=st.floats(-1e9, 1e9)),
    st.sampled_from([" ", "   ", "\t", ",", ", ", ";", "|"]),
)
def test_xyz_gives_back_every_digit(tmp_path_factory, points, separator):
    path = tmp_path_factory.getbasetemp() / "digits.xyz"
    path.write_text(rows(points).replace(" ", separator))
    np.testing.assert_array_equal(read(path), points)


@given(st.text('0123456789 \t\n,;."#-exyz', max_size=60))
def test_any_text_gives_points_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.xyz"
    path.write_text(text)
    try:
        assert read(path).shape[1] == 3
    except InputError as error:
        assert "any.xyz" in str(error)
