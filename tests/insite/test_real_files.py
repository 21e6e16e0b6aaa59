"""InSite's own output, against the counts in the data's SOURCES.tsv and InSite's summary lines."""

import csv
import shutil

import numpy as np
import pyarrow.compute as pc
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.ray_table import LINK_KEY, PATH_LIMITS, POSITION_COLUMNS
from tests.insite.exports import read

HELPER_RECEIVERS, HELPER_PATHS = 280, 346  # Chicago's set 1004


@pytest.fixture(scope="module")
def folder(real_data):
    return real_data / "insite"


def listed(folder, part):
    with (folder / "SOURCES.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if part in row["file"]]
    assert rows
    return [(folder / row["file"], int(row["receivers"]), int(row["paths"] or 0)) for row in rows]


def summary_powers_dbm(file):
    """By receiver: the first number on the line after each receiver that has paths."""
    lines = [line.split() for line in file.read_text().splitlines() if not line.startswith("#")]
    return {
        int(line[0]): float(lines[n + 1][0])
        for n, line in enumerate(lines)
        if line[1:] and not line[2:] and int(line[1])
    }


def coherent_powers_dbm(table):
    rays = {name: table.rays[name].to_numpy() for name in ("rx", "power_dbm", "phase_deg")}
    sums = np.zeros(len(table.links) + 1, complex)
    np.add.at(sums, rays["rx"], 10 ** (rays["power_dbm"] / 20) * np.exp(1j * np.deg2rad(rays["phase_deg"])))
    return {rx: 20 * np.log10(abs(sums[rx])) for rx in set(rays["rx"].tolist())}


def assert_same_rays(text, other):
    """To the six digits of the text."""
    assert text.select([*LINK_KEY, "path"]).equals(other.select([*LINK_KEY, "path"]))
    for name in PATH_LIMITS:
        error = text[name].to_numpy() - other[name].to_numpy()
        error = error / text[name].to_numpy() * 100 if name == "delay_s" else (error + 180) % 360 - 180
        assert np.abs(error).max() < 1e-3, name


@pytest.mark.parametrize("kind", [".paths.", ".cir."])
def test_every_paths_file_and_triple_gives_its_counts(folder, kind):
    for file, receivers, paths in listed(folder, kind):
        table = read(file)
        assert (len(table.links), len(table.rays)) == (receivers, paths), file


def test_every_database_gives_its_counts_less_the_helper_set(folder):
    for file, receivers, paths in listed(folder, ".sqlite"):
        table, chicago = read(file), "chicago" in file.parts
        points = table.links.group_by(["rx_set", "rx"]).aggregate([])
        assert len(points) == receivers - HELPER_RECEIVERS * chicago
        assert len(table.rays) == paths - HELPER_PATHS * chicago


def test_a_study_folder_gives_each_path_once(folder):
    for study in filter(lambda path: path.is_dir(), folder.iterdir()):
        files = [counts for counts in listed(folder, ".paths.") if study in counts[0].parents]
        table = read(study)
        assert [len(table.links), len(table.rays)] == np.sum(
            [counts[1:] for counts in files], axis=0
        ).tolist()
        assert table.links["rx_x_m"].null_count == 0


def test_each_triple_equals_its_paths_file(folder):
    for file, *_ in listed(folder, ".cir."):
        paths = read(file.with_name(file.name.replace(".cir.", ".paths."))).rays
        assert read(file).rays.drop_columns("interactions").equals(paths.drop_columns("interactions"))


def test_chicagos_database_equals_its_paths_files(folder):
    text, database = read(folder / "chicago"), read(next((folder / "chicago").rglob("*.sqlite")))
    assert_same_rays(text.rays, database.rays)
    assert text.rays["interactions"].equals(database.rays["interactions"])
    assert text.links.drop_columns(POSITION_COLUMNS).equals(database.links.drop_columns(POSITION_COLUMNS))
    for name in POSITION_COLUMNS:
        assert np.nanmax(np.abs(text.links[name].to_numpy() - database.links[name].to_numpy())) < 1e-3


def test_rosslyns_paths_file_takes_the_phases_of_the_25_strongest_paths_of_its_database(folder, tmp_path):
    file, database = (next((folder / "rosslyn_3.2").glob(pattern)) for pattern in ("*.paths.*", "*.sqlite"))
    assert_same_rays(read(file).rays, read(database).rays.filter(pc.field("path") <= 25))
    shutil.copyfile(file, tmp_path / file.name)
    assert read(tmp_path).rays["phase_deg"].null_count == 250


def test_coherent_sums_match_the_summary_power_without_diffuse_scattering(folder):
    checked = 0
    for study in ("chicago", "los_angeles", "street_60ghz"):
        for file in (folder / study).rglob("*.paths.*"):
            expected = summary_powers_dbm(file)
            assert coherent_powers_dbm(read(file)) == pytest.approx(expected, abs=0.002), file
            checked += len(expected)
    assert checked > 4000


def test_with_diffuse_scattering_the_summary_power_needs_all_paths_of_the_database(folder):
    file, database = (next((folder / "rosslyn_3.2").glob(pattern)) for pattern in ("*.paths.*", "*.sqlite"))
    assert coherent_powers_dbm(read(database)) == pytest.approx(summary_powers_dbm(file), abs=0.002)


def test_every_table_is_refused_as_a_source_of_rays(folder):
    for file, *_ in listed(folder, ".pl.") + listed(folder, ".power.") + listed(folder, ".spread."):
        with pytest.raises(InputError, match=f"{file.name}: .*(holds no|does not describe) rays"):
            read(file)
