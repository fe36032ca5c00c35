"""The loader under mpirun."""

from pathlib import Path

import pytest
from test_distributed import mpirun

import brazen as bz

pytestmark = pytest.mark.own_tiers

LOADING = """
import sys, numpy as np, brazen as bz
from brazen import distributed
from brazen.data import DataLoader, Dataset, TensorDataset, random_split, transforms

class Crops(Dataset):
    total_len = 9
    def __getitem__(self, index):
        loaded.append(index)
        crop = transforms.RandomCrop(1)(np.arange(256, dtype="uint8").reshape(16, 16))
        return np.array([index, crop.getpixel((0, 0))]), {"name": str(index)}

def epoch(dataset, **settings):
    bz.seed(distributed.rank())
    return [(*batch, distributed.batch_share()) for batch in DataLoader(dataset, 4, **settings)]

loaded, rows = [], TensorDataset(bz.arange(18).reshape(9, 2))
seen = {
    "rows": epoch(rows, shuffle=True),
    "samples": epoch(Crops(), shuffle=True),
    "workers": epoch(Crops(), shuffle=True, num_workers=2),
    "stream": epoch(iter(rows)),
    "subset": epoch(random_split(rows, [9])[0]),
    "loaded": loaded,
}
if distributed.rank() == distributed.world_size() - 1:
    seen["alone"] = [len(x) for x, _ in DataLoader(Crops(), 4, split=False)]
    del loaded[-9:]
for _ in DataLoader(rows, 4):
    share = distributed.batch_share()
    list(DataLoader(rows, 2))
    assert distributed.batch_share() == share
bz.save(seen, f"{sys.argv[1]}/{distributed.rank()}-of-{distributed.world_size()}")
"""


def test_the_ranks_parts_make_up_the_batches_of_one_process(tmp_path: Path) -> None:
    for ranks in (1, 2):
        result = mpirun(ranks, "-c", LOADING, tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
    whole, first, second = (bz.load(tmp_path / name) for name in ("0-of-1", "0-of-2", "1-of-2"))
    for kind in ("rows", "samples", "workers", "stream", "subset"):
        for batch, *parts in zip(whole[kind], first[kind], second[kind], strict=True):
            assert bz.concat([part[0] for part in parts]).tolist() == batch[0].tolist(), kind
        assert [part[-1] for part in first[kind]] == [(2, 4), (2, 4), (1, 1)]
        assert [part[-1] for part in second[kind]] == [(2, 4), (2, 4), (0, 1)]
    assert second["samples"][-1][1] == {"name": []}
    assert (len(first["loaded"]), second["alone"]) == (5, [4, 4, 1])
