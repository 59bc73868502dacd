import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import Tensor

import selfpaced
from selfpaced._program import Program

HERE = Path(__file__).parent
SAMPLES = 250


def noisy_steps(classes, epochs, batch=32):
    """Yields the batches of a model that knows the truth, where the label of every fifth id is wrong."""
    random = torch.Generator().manual_seed(classes)
    truth = torch.arange(SAMPLES) // 5 % min(classes, 10)
    labels = (truth + (torch.arange(SAMPLES) % 5 == 0)) % min(classes, 10)
    for _ in range(epochs):
        for ids in torch.randperm(SAMPLES, generator=random).split(batch):
            noise = torch.randn(len(ids), classes, generator=random)
            yield 7 * F.one_hot(truth[ids], classes) + noise, labels[ids], ids


def trained(classes=10, **settings):
    weights = selfpaced.Weights(SAMPLES, classes, warm_up=16, **settings)
    for step in noisy_steps(classes, 5):
        weights.cross_entropy(*step)
    return weights


@pytest.mark.parametrize("classes", [2, 10, 100])
def test_each_step_has_the_weights_of_a_go_loop(classes):
    steps = list(noisy_steps(classes, 16))
    lines = [json.dumps({"Logits": z.ravel().tolist(), "Labels": y.tolist(), "IDs": i.tolist()}) for z, y, i in steps]
    go = ["go", "run", "./python/tests/testdata/loop", str(SAMPLES), str(classes)]
    output = subprocess.check_output(go, cwd=HERE.parents[1], input="\n".join(lines), text=True)
    *each, final = (torch.tensor(json.loads(line), dtype=torch.float32) for line in output.splitlines())
    weights = selfpaced.Weights(SAMPLES, classes)
    for (logits, labels, ids), v in zip(steps, each, strict=True):
        want = (v * F.cross_entropy(logits, labels, reduction="none")).sum() / v.sum()
        torch.testing.assert_close(weights.cross_entropy(logits, labels, ids), want)
    torch.testing.assert_close(weights.values(), final)
    assert (final[::5] < 0.5).float().mean() > 0.8


def test_the_warm_up_is_plain_cross_entropy():
    logits, labels = torch.randn(4, 3, requires_grad=True), torch.tensor([0, 2, -100, 1])
    ours = selfpaced.Weights(4, 3).cross_entropy(logits, labels, [3, 2, 1, 0], label_smoothing=0.1)
    plain = F.cross_entropy(logits, labels, label_smoothing=0.1)
    torch.testing.assert_close((ours, torch.autograd.grad(ours, logits)), (plain, torch.autograd.grad(plain, logits)))


@pytest.mark.parametrize("classes", [10, 100])
def test_only_the_first_step_and_the_v_steps_wait_for_the_child(classes, monkeypatch):
    weights, call, waited = selfpaced.Weights(SAMPLES, classes, warm_up=20), Program.call, set()
    monkeypatch.setattr(Program, "call", lambda *args, **arrays: (waited.add(step), call(*args, **arrays))[1])
    for step, batch in enumerate(noisy_steps(classes, 5), 1):  # noqa: B007 - the patch reads it
        weights.cross_entropy(*batch)
    assert waited == {1, 20, 28, 36}


@pytest.mark.parametrize("classes", [10, 100])
def test_between_v_steps_nothing_leaves_the_device(classes):
    """A tensor on the meta device has no values, so to read one fails."""
    weights = trained(classes)
    logits, labels, ids = (tensor.to("meta") for tensor in next(noisy_steps(classes, 1)))
    assert weights.cross_entropy(logits, labels, ids).is_meta


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast(dtype):
    weights, layer = selfpaced.Weights(SAMPLES, 10, warm_up=16), torch.eye(10, requires_grad=True)
    for logits, labels, ids in noisy_steps(10, 5):
        with torch.autocast("cpu", dtype):
            loss = weights.cross_entropy(logits @ layer, labels, ids)
        loss.backward()
    assert loss.dtype == torch.float32
    assert layer.grad.isfinite().all()
    assert torch.equal(weights.values() < 0.5, trained().values() < 0.5)


def test_accumulated_pieces_are_one_step():
    whole, pieces = selfpaced.Weights(SAMPLES, 10, warm_up=16), selfpaced.Weights(SAMPLES, 10, warm_up=16)
    for batch in noisy_steps(10, 5):
        with pieces.accumulate(batch[2]):
            loss = sum(pieces.cross_entropy(*piece) for piece in zip(*(part.split(10) for part in batch), strict=True))
        torch.testing.assert_close(loss, whole.cross_entropy(*batch))
    assert torch.equal(pieces.values(), whole.values())


@pytest.mark.filterwarnings("error")
def test_accumulate_tells_of_other_ids_than_its_calls_have():
    logits, labels, ids = torch.eye(4, 3), torch.tensor([0, -100, -100, 1]), torch.arange(4)
    weights = selfpaced.Weights(4, 3)
    with weights.accumulate(ids[labels != -100]):
        torch.testing.assert_close(weights.cross_entropy(logits, labels, ids), F.cross_entropy(logits, labels))
    for named in ids, ids[:1]:
        for given in named, ids[labels != -100]:
            with weights.accumulate(given):
                weights.cross_entropy(logits, labels, ids)
        with pytest.warns(RuntimeWarning, match="scaled wrongly"):
            weights.values()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_validation_is_plain_and_no_step(mode):
    weights, twin, regression = trained(), trained(), selfpaced.Weights(2, warm_up=1, cutoff=1)
    with mode():
        for logits, labels, ids in noisy_steps(10, 2):
            assert weights.cross_entropy(-logits, labels, 2 * ids) == F.cross_entropy(-logits, labels)
        assert regression.mean(torch.tensor([0.0, 5]), [0, 1]) == 2.5
    assert weights.findings() == twin.findings()
    assert regression.values().tolist() == [1, 1]


@pytest.mark.parametrize(
    "given",
    [Tensor.byte, Tensor.short, Tensor.int, Tensor.tolist, lambda t: t.numpy()[::-1].astype(np.uint32)[::-1]],
)
def test_ids_and_labels_are_integers_of_any_type(given):
    logits, labels = torch.eye(2, 200), torch.tensor([156, 1])
    loss = selfpaced.Weights(200, 200).cross_entropy(logits, given(labels), given(labels))
    torch.testing.assert_close(loss, F.cross_entropy(logits, labels))


def test_priors_may_be_a_models_tensors_or_names():
    scores, groups = torch.arange(SAMPLES).bfloat16().requires_grad_(), torch.arange(SAMPLES) // 50
    want = trained(curriculum=scores.tolist(), groups=groups.tolist()).values()
    assert torch.equal(trained(curriculum=scores, groups=groups.bfloat16()).values(), want)
    named = selfpaced.Weights(3, objects=[["dog", "cat"], [], ["dog"]])
    named.load_state_dict(selfpaced.Weights(3, objects=[[1, 0], [], [1]]).state_dict())  # other objects are refused


def test_an_overflow_is_left_out_with_a_warning():
    weights = selfpaced.Weights(3, 3)
    logits = torch.tensor([[1, 0, -torch.inf], [torch.inf, 0, 0], [0, torch.nan, 0]])
    with pytest.warns(RuntimeWarning, match="2 outputs were not finite .* id 1"):
        weights.cross_entropy(logits, torch.tensor([0, 0, 0]), [0, 1, 2])


def test_a_batch_without_weight_has_no_loss_and_no_gradient():
    weights, losses = selfpaced.Weights(2, warm_up=1, cutoff=1), torch.tensor([5.0], requires_grad=True)
    weights.mean(torch.tensor([0.5, 5]), [0, 1])
    (65536 * (loss := weights.mean(losses, [1]))).backward()
    assert loss == 0
    assert losses.grad == 0


def test_the_caller_may_reuse_its_tensors():
    weights, losses, ids = selfpaced.Weights(3, warm_up=3, cutoff=1), torch.zeros(1), torch.zeros(1, dtype=torch.long)
    for i, loss in enumerate([0, 5, 0]):
        weights.mean(losses.fill_(loss), ids.fill_(i))
    assert weights.values().tolist() == [1, 0, 1]


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_regressions_outliers_are_found_in_any_unit(unit):
    residuals = torch.randn(500, generator=torch.Generator().manual_seed(1))
    residuals[:100] += 12
    weights = selfpaced.Weights(500, warm_up=1)
    weights.mean(unit * residuals.double() ** 2, range(500))
    assert weights.values()[:100].max() == 0
    assert weights.values()[100:].mean() > 0.97
    assert {finding.id for finding in weights.findings()[:100]} == set(range(100))


def test_a_small_term_is_judged_beside_a_large_one():
    small, large = torch.rand(2, 200, generator=torch.Generator().manual_seed(1)) + 1
    small[:10] *= 20
    for judged, flagged in (None, 10), (["box"], 0):
        weights = selfpaced.Weights(200, warm_up=1, judged=judged, objects=[[0, 1]] * 200)
        loss = weights.mean({"class": small, "box": 1000 * large}, range(200))
        torch.testing.assert_close(loss, (small + 1000 * large).mean())
        assert (weights.values()[:10] == 0).sum() == flagged


@pytest.mark.parametrize(
    ("settings", "want"),
    [
        ({"cutoff": 2.5}, [1, 1, 0, 0]),
        ({"cutoff": 2, "regularizer": "linear"}, [0.75, 0.5, 0.25, 0]),
        ({"share": 0.75}, [1, 1, 1, 0]),
        ({"cutoff": 2.5, "groups": ["a", "a", "a", "b"], "diversity": 1.5}, [1, 1, 0, 1]),
    ],
)
def test_regularizers_paces_and_diversity(settings, want):
    weights = selfpaced.Weights(4, warm_up=1, **settings)
    for _ in range(12):
        weights.mean(torch.tensor([1.0, 2, 3, 4]), range(4))
    assert weights.values().tolist() == pytest.approx(want)


def test_a_curriculum_holds_back_what_it_puts_last():
    weights = selfpaced.Weights(20, warm_up=1, cutoff=9, curriculum=range(20, 0, -1))
    weights.mean(torch.linspace(1, 2, 20), range(20))
    assert weights.values()[:5].max() == 0
    assert weights.values()[10:].min() == 1


@pytest.mark.parametrize("regularizer", [None, "hard", "linear", "mixture", "exp"])
def test_a_classifier_takes_a_regularizer_with_both_priors(regularizer):
    priors = {"groups": np.arange(SAMPLES) // 50, "curriculum": np.arange(SAMPLES), "steps": 40}
    values = trained(regularizer=regularizer, **priors).values()
    assert values[::5].mean() + 0.4 < values[1::5].mean()


def test_findings_and_the_review_page(tmp_path):
    weights = trained()
    findings = weights.findings()
    assert {finding.id for finding in findings if finding.score >= 0.5} == set(range(0, SAMPLES, 5))
    assert [finding.score for finding in findings] == sorted((finding.score for finding in findings), reverse=True)
    for finding in findings[:50]:
        truth = finding.id // 5 % 10
        assert (finding.kind, finding.label, finding.suggestion) == ("label", (truth + 1) % 10, truth)

    page = weights.review(tmp_path, image=lambda i: np.full((4, 6), i, np.uint8), class_names="abcdefghij")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "findings.csv").read_text())))
    assert [(int(row["id"]), row["label"]) for row in rows] == [(f.id, "abcdefghij"[f.label]) for f in findings]
    assert page.read_text().count("data:image/") >= len(findings)
    weights.review(tmp_path, files=[tmp_path / f"{i}.png" for i in range(SAMPLES)])
    assert f"{tmp_path}/{findings[0].id}.png" in (tmp_path / "findings.csv").read_text()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.cross_entropy(torch.zeros(1, 10), torch.tensor([0]), [SAMPLES]), "id 250 is not in the table"),
        (lambda w: w.cross_entropy(torch.zeros(1, 10), torch.tensor([0]), [-1]), "id -1 is not in the table"),
        (lambda w: w.cross_entropy(torch.zeros(1, 10), torch.tensor([0]), [0.5]), "a list of integers"),
        (lambda w: w.cross_entropy(torch.zeros(1, 10), torch.tensor([0.5]), [0]), "labels must be a list of integers"),
        (lambda w: trained().cross_entropy(torch.zeros(1, 10, device="meta"), [0], [-1]), "id -1 is not in the table"),
        (lambda w: w.cross_entropy(torch.zeros(1, 9), torch.tensor([0]), [0]), r"shape \(1, 10\)"),
        (lambda w: w.mean(torch.tensor(1.0), [0, 1]), "one loss for each of the 2 ids"),
        (lambda w: w.mean(torch.ones(1), [0]), "one table takes one kind"),
        (lambda w: selfpaced.Weights(9, warm_up=0), "warm_up is 0"),
        (lambda w: selfpaced.Weights(9, regularizer="soft"), 'unknown regularizer "soft"'),
        (lambda w: w.load_state_dict({}), "not the state_dict"),
        (lambda w: w.load_state_dict({"table": w.state_dict()["table"][:-1]}), "damaged"),
        (lambda w: w.load_state_dict(selfpaced.Weights(9, 10).state_dict()), "samples 9, and this table 250"),
        (lambda w: w.review("unused", class_names=["a"]), "class_names has 1"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    weights, twin = trained(), trained()
    with pytest.raises(ValueError, match=message):
        call(weights)
    for step in noisy_steps(10, 2):
        assert weights.cross_entropy(*step) == twin.cross_entropy(*step)
