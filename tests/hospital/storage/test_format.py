"""A pack gives back every bit of its rows."""

import json
from base64 import b64decode
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.domain.vitals import VITALS
from gateway.hospital.storage.columns import Reader, Writer
from gateway.hospital.storage.pack import Pack, Unreadable, packed

pytestmark = pytest.mark.slow
VERSION_1 = Path(__file__).with_name("version-1.json")

integers = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 300)
floats = st.floats(allow_nan=False) | st.integers(-(10**13), 10**13).map(lambda each: each / 1000)
beats = st.lists(st.sampled_from(["812.5", "1000.0", "0.5", "812", "812.55", "-3.0", "08.1", "1e3", "8.1 "]))
pieces = beats.map(lambda each: f'"rr_ms":[{",".join(each)}]') | st.text() | st.just('"rr_ms":[')
details = st.none() | st.lists(pieces, max_size=3).map(",".join)
maybe = st.none() | floats
rows = st.tuples(
    st.just(7),
    integers,
    st.just("p"),
    floats,
    st.booleans(),
    maybe,
    floats,
    st.text(),
    *[maybe] * len(VITALS),
    details,
)


@given(st.lists(integers), st.lists(maybe))
def test_columns_come_back(whole, fractional):
    writer = Writer()
    writer.integers(whole)
    writer.floats(fractional)
    reader = Reader(writer.finish())
    assert reader.integers().tolist() == whole
    assert repr(reader.floats().tolist()) == repr(fractional).replace("None", "nan")


@settings(max_examples=60)
@given(st.lists(rows, min_size=1, max_size=6))
def test_rows_come_back(some):
    # As text, since 0.0 == -0.0.
    assert repr(Pack(packed(some)).rows(7, "p")) == repr(some)


@given(st.lists(details, min_size=1, max_size=4))
def test_details_come_back_to_the_letter(texts):
    some = [(7, 1, "p", 1.0, True, None, 1.0, "", *[None] * len(VITALS), text) for text in texts]
    assert Pack(packed(some)).rows(7, "p") == some


def test_a_pack_of_version_1_opens():
    kept = json.loads(VERSION_1.read_text())
    rows = [(*head, *map(values.get, VITALS), text) for *head, values, text in kept["rows"]]
    assert Pack(b64decode(kept["pack"])).rows(7, "p-001") == rows


def test_damage_and_a_later_version_are_named():
    body = b64decode(json.loads(VERSION_1.read_text())["pack"])
    with pytest.raises(Unreadable, match="newer vitalgate"):
        Pack(b"\x02" + body[1:])
    for at in range(3, len(body)):
        with pytest.raises(Unreadable, match="damaged"):
            Pack(body[:at])
    with pytest.raises(Unreadable, match="damaged"):
        Pack(body[:-1] + bytes([body[-1] ^ 1]))
