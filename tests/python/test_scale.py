"""Programs far longer, wider and larger than most."""

import json
from pathlib import Path

import numpy as np
import pytest
from targets import output_of

import brazen as bz

pytestmark = pytest.mark.own_tiers


@pytest.mark.parametrize("keeps_every_link", [False, True])
def test_a_chain_of_a_million_ops(keeps_every_link: bool) -> None:
    links = [bz.zeros(4, dtype=bz.int32)]
    for _ in range(1_000_000):
        link = links[-1] if keeps_every_link else links.pop()
        links.append(link + 1)
    assert links[-1].tolist() == [1_000_000] * 4


def test_a_concat_of_ten_thousand_pieces() -> None:
    pieces = [np.full((1 + number % 7, 3), number) for number in range(10_000)]
    joined = bz.concat([bz.asarray(piece) * 2 for piece in pieces])
    np.testing.assert_array_equal(joined.data, np.concatenate(pieces) * 2)


def test_distinct_programs_leave_the_caches_bounded(tmp_path: Path) -> None:
    script = """
import json, numpy as np, brazen as bz
bz.flags.tier = "interpreted"
values = np.arange(100)
x = bz.asarray(values)
resident = []
for number in range(15000):
    y, expected = x, values
    for bit in range(14):
        y, expected = (y + 3, expected + 3) if number >> bit & 1 else (y * 2, expected * 2)
    assert np.array_equal(y.data, expected)
    if number % 5000 == 4999:
        resident.append(int(open("/proc/self/statm").read().split()[1]))
print(json.dumps(resident))
"""
    first, _, last = json.loads(output_of("-c", script, cache_dir=tmp_path))
    assert last < 1.05 * first


@pytest.mark.parametrize("tier", ["interpreted", "compiled"])
def test_arrays_past_two_to_the_31(tier: str) -> None:
    rows, columns = 2**16 + 3, 2**15 + 1
    count = rows * columns
    with bz.flag_scope(tier=tier):
        x = bz.zeros(count, dtype=bz.uint8).sync()
        x[-2] = 9
        x[bz.asarray([2**31 + 1])] = 5
        assert (x.argmax().item(), x.sum().item()) == (count - 2, 14)
        assert bz.take(x, bz.asarray([2**31 + 1, -2])).tolist() == [5, 9]
        assert x[::-1][:3].tolist() == [0, 9, 0]
        assert x.reshape(rows, columns).argmax(0)[-2].item() == rows - 1
        assert bz.roll(x, 3)[:3].tolist() == [0, 9, 0]
        assert bz.nonzero(x)[0].tolist() == [2**31 + 1, count - 2]
    del x
    bz.empty_cache()


def test_what_cannot_fit_is_refused_at_once() -> None:
    with pytest.raises(MemoryError, match="memory and swap hold only"):
        bz.ones(2**50).sync()
    with pytest.raises(ValueError, match="overflows"):
        bz.ones((2**40, 2**40))
