import json

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import NAME, TINY_VIT, evact, json_lines, settings
from run_onnx import label

EVIDENCE = {
    "exp": lambda z: np.exp(z.clip(-10, 10)),
    "relu": lambda z: z.clip(0),
    "softplus": lambda z: np.logaddexp(z, 0),
}
RESNET = ["--config", "demo", "--epochs", 1, *settings("network.width=8", "network.head=linear", "ced.enabled=false")]


def open_exported(run, path):
    evact("export", run, "--onnx", path)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


@pytest.mark.parametrize(
    ("options", "evidence", "shapes"),
    [
        (settings(*TINY_VIT), "exp", [(3, 3, 5, 56, 70), (1, 3, 2, 112, 28)]),
        (RESNET, "softplus", [(3, 3, 8, 64, 64), (1, 3, 11, 40, 70)]),
        (RESNET + settings("network.backbone=slowfast", "network.block=bottleneck"), "relu", [(2, 3, 8, 64, 64)]),
        (RESNET + settings("network.head=distance", "network.pooling=motion"), "exp", [(2, 3, 8, 64, 64)]),
        (RESNET + settings("network.backbone=tsm"), "exp", [(2, 3, 8, 64, 64), (1, 3, 3, 40, 70)]),
        (RESNET + settings("network.backbone=tpn"), "exp", [(2, 3, 8, 64, 64), (1, 3, 16, 40, 70)]),
    ],
    ids=["vit", "i3d", "slowfast", "i3d with distances", "tsm", "tpn"],
)
def test_every_backbone_gives_evacts_logits_and_decision(videos, tmp_path, options, evidence, shapes):
    evact("train", videos / "train.csv", "--out", tmp_path / "run", *options, *settings(f"loss.evidence={evidence}"))
    session = open_exported(tmp_path / "run", tmp_path / "model.onnx")
    threshold = float(session.get_modelmeta().custom_metadata_map["threshold"])
    for shape in shapes:
        clips = np.random.default_rng(0).normal(size=shape).astype(np.float32)
        np.save(tmp_path / "clips.npy", clips)
        printed = evact("forward", tmp_path / "run", tmp_path / "clips.npy", "--json", "--precision", "fp32")
        expected = np.array(json.loads(printed)["logits"])
        alpha = EVIDENCE[evidence](expected.mean(0)) + 1

        names = ["logits", "probabilities", "uncertainty", "label"]
        logits, probabilities, uncertainty, decision = session.run(names, {"clips": clips})
        np.testing.assert_allclose(logits, expected, atol=1e-4 * np.abs(expected).max())
        np.testing.assert_allclose(probabilities, alpha / alpha.sum(), rtol=1e-3)
        np.testing.assert_allclose(uncertainty, len(alpha) / alpha.sum(), rtol=1e-3)
        assert decision == (-1 if len(alpha) / alpha.sum() > threshold else expected.mean(0).argmax())


@pytest.mark.parametrize("method", ["bnn", "rpl", "psl", "ensemble"])
def test_other_heads_give_their_logits_and_no_label(videos, tmp_path, method):
    options = settings(*TINY_VIT, "head.folds=2", "views.open_set.size=56")
    evact("train", videos / "train.csv", "--out", tmp_path / "run", "--method", method, *options)
    session = open_exported(tmp_path / "run", tmp_path / "model.onnx")
    clips = np.random.default_rng(0).normal(size=(2, 3, 5, 56, 70)).astype(np.float32)
    np.save(tmp_path / "clips.npy", clips)
    printed = evact("forward", tmp_path / "run", tmp_path / "clips.npy", "--json", "--precision", "fp32")
    expected = np.array(json.loads(printed)["logits"])
    assert [output.name for output in session.get_outputs()] == ["best_guess", "logits"]
    np.testing.assert_allclose(
        session.run(["logits"], {"clips": clips})[0], expected, atol=1e-3 * np.abs(expected).max()
    )


def test_the_metadata_is_enough_to_get_evacts_answers_from_files(videos, run, tmp_path):
    session = open_exported(run, tmp_path / "model.onnx")
    expected = json_lines(evact("predict", run, videos / "test", videos / "unseen", "--json", "--precision", "fp32"))
    actual = [label(session, line["video"]) for line in expected]
    assert {None, NAME} <= {line["label"] for line in actual}
    assert np.mean([a["label"] == b["label"] for a, b in zip(actual, expected, strict=True)]) >= 0.95
    ranks = [np.argsort(np.argsort([line["uncertainty"] for line in lines])) for lines in (actual, expected)]
    assert np.corrcoef(ranks)[0, 1] >= 0.99
