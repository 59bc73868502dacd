import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import selfpaced

DIFFICULTY, CLASSES = np.linspace(0, 1, 100), [int(i % 10 == 0) for i in range(100)]
KINDS = ["uniform", "curriculum", "inverse", "diverse", "classic", "balanced", "repeat-factor"]


def sampler(kind="diverse", batch_size=6, **settings):
    given = {"difficulty": DIFFICULTY, "classes": CLASSES, "steps": 1000} | settings
    return selfpaced.BatchSampler(100, batch_size, kind, **given)


def draw(batches, count):
    return list(itertools.islice(itertools.chain.from_iterable(itertools.repeat(batches)), count))


def test_the_kinds_draw_as_they_say():
    drawn = {kind: np.ravel(draw(sampler(kind), 100)) for kind in KINDS}
    hardness = {kind: DIFFICULTY[ids].mean() for kind, ids in drawn.items()}
    rare = {kind: (ids % 10 == 0).mean() for kind, ids in drawn.items()}
    assert max(hardness["curriculum"], hardness["classic"]) + 0.1 < hardness["uniform"] < hardness["inverse"] - 0.1
    assert min(rare["diverse"], rare["balanced"], rare["repeat-factor"]) > 2 * rare["uniform"]


def test_balanced_needs_no_scores_and_does_not_fade():
    late = np.ravel(draw(sampler("balanced", difficulty=None, steps=10), 600)[300:])
    assert (late % 10 == 0).mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        *[("diverse", setting) for setting in ({"seed": 2}, {"alpha": 1}, {"gamma": 1}, {"k": 1}, {"steps": 10})],
        *[("classic", setting) for setting in ({"start": 0.9}, {"ramp": 5}, {"schedule": "root"})],
        ("repeat-factor", {"threshold": 0.2}),
        ("diverse", {"difficulty": DIFFICULTY**9, "scaling": "rank"}),
    ],
)
def test_each_setting_changes_the_stream(kind, setting):
    data = {"difficulty": setting.get("difficulty", DIFFICULTY)}
    assert draw(sampler(kind, **setting), 30) != draw(sampler(kind, **data), 30)


@pytest.mark.parametrize("kind", KINDS)
def test_ranks_deal_out_one_stream(kind):
    shards = [draw(sampler(kind, 2, rank=rank, world_size=3), 300) for rank in range(3)]
    assert np.stack(shards, axis=2).reshape(300, 6).tolist() == draw(sampler(kind), 300)


@pytest.mark.parametrize("step", [0, 5, 17, 256, 300])
def test_it_resumes_exactly_though_it_was_read_ahead(step):
    first, second = sampler(), sampler()
    stream = draw(first, 600)
    second.load_state_dict(first.state_dict(step))
    rest = list(second)
    assert len(second) == 17
    assert len(rest) == 17 - step % 17
    assert rest + draw(second, 270) == stream[step:][: len(rest) + 270]


def test_it_warns_if_workers_may_have_read_ahead():
    batches = sampler()
    loader = iter(DataLoader(range(100), batch_sampler=batches, num_workers=1))
    assert next(loader).tolist() == next(iter(sampler()))
    with pytest.warns(RuntimeWarning, match="give state_dict the step"):
        batches.state_dict()


def test_classes_may_be_a_tensor_or_lists_of_objects():
    assert list(sampler(classes=torch.tensor(CLASSES))) == list(sampler(classes=[[c] for c in CLASSES]))
    assert len(list(sampler(classes=[[], [0, 1, 1]] * 50))) == 17


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "easy"}, 'unknown sampler "easy"'),
        ({"kind": "curriculum", "difficulty": None}, "needs each example's difficulty"),
        ({"difficulty": None, "classes": None}, "needs each example's classes"),
        ({"kind": "balanced", "classes": None}, "needs each example's classes"),
        ({"difficulty": [1, 2]}, "difficulty has 2 entries"),
        ({"difficulty": [np.nan] * 100}, "index 0 has difficulty NaN"),
        ({"classes": [0.5] * 100}, "must be int32 or int64"),
        ({"batch_size": 0}, "must be positive"),
        ({"rank": 2, "world_size": 2}, "no worker 2 of 2"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        sampler(**settings)


def test_another_streams_state_is_refused():
    batches = sampler()
    with pytest.raises(ValueError, match="seed 2, not 1"):
        batches.load_state_dict(sampler(seed=2).state_dict())
    assert draw(batches, 300) == draw(sampler(), 300)


def test_with_ids():
    items = [selfpaced.WithIds([item, item])[-1] for item in ["a", ("a", 5), {"x": "a"}]]
    assert items == [("a", 1), ("a", 5, 1), {"x": "a", "ids": 1}]
    with pytest.raises(ValueError, match="another key"):
        selfpaced.WithIds([{"ids": 7}])[0]


def test_it_needs_no_extra():
    script = "import selfpaced as s; list(s.BatchSampler(9, 3, 'uniform')); assert {'torch', 'sklearn'}.isdisjoint(m)"
    subprocess.run([sys.executable, "-c", "from sys import modules as m; " + script], check=True)
