"""site.yaml and the config, as people type them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.config import load_config
from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import open_site, write_description
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.formats.yaml_file import MAX_BYTES, read_yaml
from pipeline_lib.planning.locations import BUNDLE
from tests.sites.folders import STATIONS, write_text

LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("yaml") / "site.yaml"


def described(path, text):
    return open_site(write_text(path, text).parent).description


def test_values_mean_what_they_look_like(path):
    text = "\ufeffa: 1e-3\r\nb: 010\r\nno: 12:30\r\n1: &x {c: 1}\r\nd: {<<: *x, e: 2}"
    expected = {"a": 0.001, "b": "010", "no": "12:30", "1": {"c": 1}, "d": {"c": 1, "e": 2}}
    assert read_yaml(write_text(path, text)) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nframe_rate: 5", ":2: `frame_rate` is not a known key. Change it to `frame_rate_hz`"),
        ("base_stations:\n- nme: a", r":2: `base_stations\[0\].nme` is not a known key. Change it to `name`"),
        ("Receivers: grid", "Change it to `receivers`"),
        ("receivers: GRID", "It should be 'user', 'route' or 'grid'"),
        ("frame_rate_hz: 12,5", "cannot be '12,5'"),
        ("frame_rate_hz:", "is empty"),
        ("rx: 1\nrx: 2", ":2: `rx` is already set on line 1"),
        ("files:\n\timages: a", ":2: is indented with a tab"),
        ("rx:\N{NO-BREAK SPACE}1\nrx_set: 2", ":1: has a no-break space"),
        ("files:\n  images: {camera}/{frame}.png", "single quotes"),
        ("files:\n  scan: *.ply", "single quotes"),
        ("files: {images: 'a/*.png'}", "has no {frame}"),
        ("files: {scan: 'C:\\scan.ply'}", "absolute"),
        ("bounds_m: [[0, 0, 5], [1, 1, 1]]", "Give the lowest first"),
        ("base_stations: [{name: a}, {name: A}]", "appears 2 times"),
        ("rx:1", "a space after the colon"),
        ("rx: !!python/object/apply:builtins.int ['1']", "not valid YAML"),
        pytest.param("a: " + "[" * 100, "over the limit of 32 levels", id="nesting"),
        pytest.param(LAUGHS, "aliases expanded", id="aliases"),
        pytest.param("a: &a [*a]", "aliases expanded", id="loop"),
        pytest.param("#" * (MAX_BYTES + 1), "over the limit of 1,000,000 bytes", id="size"),
    ],
)
def test_a_faulty_description_gets_one_message(path, text, words):
    with pytest.raises(InputError, match=words) as refusal:
        described(path, text)
    assert "\n" not in str(refusal.value)


def test_a_misspelt_config_key_gets_one_message(tmp_path):
    config = write_text(tmp_path / "config.yaml", "sites:\n  hall:\n    pth: data\n")
    with pytest.raises(InputError) as refusal:
        load_config(config)
    assert str(refusal.value) == f"{config}:3: `sites.hall.pth` is not a known key. Change it to `path`."


def test_a_written_description_reads_back(path):
    description = SiteDescription(base_stations=STATIONS, mask_values={"no": 0, "1e3": (1, 2, 3)})
    write_description(description, path)
    assert open_site(path.parent).description == description
    assert [station.tx_set for station in description.base_stations] == [1, 2]


def test_every_key_is_documented():
    pages = "".join((BUNDLE / "docs" / f"{page}.md").read_text() for page in ("sites", "positions", "sweeps"))
    schema = SiteDescription.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert [key for key in keys if f"`{key}`" not in pages and f".{key}`" not in pages] == []


KEYS = st.sampled_from([*SiteDescription.model_fields, "name", "images", "scenario", "origin", "<<", "nme"])
VALUES = st.recursive(
    st.sampled_from(
        ["1", "-2.5", "a", "", "~", "true", "'{frame}'", "*x", "&x 1", "!!int a", "!!set {}", "["]
    ),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(KEYS, inner).map(lambda item: "{{{}: {}}}".format(*item))
    ),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_text_gives_a_description_or_a_message(path, entries):
    with suppress(InputError):
        description = described(path, "".join(f"{key}: {value}\n" for key, value in entries.items()))
        assert SiteDescription.model_validate(description.model_dump()) == description
