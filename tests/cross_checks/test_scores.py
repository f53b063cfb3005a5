"""Every score that needs no random draws, against scikit-learn, SciPy or its formula in NumPy."""

import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import evact, json_lines, settings
from safetensors.numpy import load_file
from scipy import optimize, special, stats
from sklearn.covariance import empirical_covariance
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

RIDGE = 0.01


def floor_of(covariance):
    return RIDGE * np.trace(covariance) / len(covariance) * np.eye(len(covariance))


def distances(x, centre, covariance):
    return np.einsum("ij,ij->i", x - centre, np.linalg.solve(covariance, (x - centre).T).T)


def class_distances(train, labels, x):
    centres = np.stack([train[labels == k].mean(0) for k in np.unique(labels)])
    pooled = empirical_covariance(train - centres[labels], assume_centered=True)
    return np.stack([distances(x, centre, pooled + floor_of(pooled)) for centre in centres], 1), floor_of(pooled)


def relative_mahalanobis(m):
    each, floor = class_distances(m.train, m.labels, m.x)
    return each.min(1) - distances(m.x, m.train.mean(0), empirical_covariance(m.train) + floor)


def ddu(m):
    groups = [m.train[m.labels == k] for k in np.unique(m.labels)]
    floor = floor_of(np.mean([np.cov(group.T) for group in groups], 0))
    densities = [
        stats.multivariate_normal(group.mean(0), np.cov(group.T) + floor).logpdf(m.x)
        + np.log(len(group) / len(m.train))
        for group in groups
    ]
    return -special.logsumexp(densities, 0)


def psl(m):
    train = normalize(m.train)
    covariance = np.cov(train.T)
    return distances(normalize(m.x), train.mean(0), covariance + floor_of(covariance))


def nnguide(m):
    guided = normalize(m.x) @ normalize(m.train).T * -m.energy(m.train)
    return m.energy(m.x) * np.sort(guided, 1)[:, -10:].mean(1)


def vim(m):
    origin = -np.linalg.pinv(m.weight) @ m.bias
    rest = np.linalg.eigh(empirical_covariance(m.train - origin, assume_centered=True))[1][:, : m.x.shape[1] // 2]
    residual = lambda x: np.linalg.norm((x - origin) @ rest, axis=1)  # noqa: E731
    return m.logits(m.train).max(1).mean() / residual(m.train).mean() * residual(m.x) + m.energy(m.x)


def shaped(m, percentile, change):
    count = m.x.shape[1] - round(m.x.shape[1] * percentile / 100)
    kept = stats.rankdata(-m.x, "ordinal", axis=1) <= count
    whole = m.x.sum(1, keepdims=True)
    return m.energy(change(kept, whole / count, np.exp(whole / (m.x * kept).sum(1, keepdims=True))))


def openmax(m):
    revised = []
    for x, logits in zip(m.x, m.logits(m.x), strict=True):
        best = logits.argmax()
        members = m.train[(m.labels == best) & (m.logits(m.train).argmax(1) == best)]
        centre = members.mean(0)
        both = np.vstack([members, x])
        distance = np.linalg.norm(both - centre, axis=1) / 200 + 1 - normalize(both) @ centre / np.linalg.norm(centre)
        tail = np.sort(distance[:-1])[-20:]
        # The logarithm of a Weibull variable has a Gumbel distribution, which SciPy can fit at this scale.
        moved = 1e4 * np.log1p((np.append(tail, distance[-1]) - tail[0]) / 1e4)
        lost = logits[best] * stats.gumbel_l(*stats.gumbel_l.fit(moved[:-1])).cdf(moved[-1])
        revised.append(np.append(logits - lost * (np.arange(len(logits)) == best), lost))
    return special.softmax(revised, 1)[:, -1]


def temperature(m):
    logits = m.logits(m.held_out)
    surprise = lambda t: -special.log_softmax(logits / t, 1)[np.arange(len(logits)), m.held_out_labels].mean()  # noqa: E731
    best = optimize.minimize_scalar(surprise, bounds=(0.05, 20), options={"xatol": 1e-9}).x
    assert 0.06 < best < 19
    return 1 - special.softmax(m.logits(m.x) / best, 1).max(1)


SCORES = {
    "softmax": lambda m: 1 - special.softmax(m.logits(m.x), 1).max(1),
    "max-logit": lambda m: -m.logits(m.x).max(1),
    "energy": lambda m: m.energy(m.x),
    "temperature": temperature,
    "mahalanobis": lambda m: class_distances(m.train, m.labels, m.x)[0].min(1),
    "unit-mahalanobis": lambda m: class_distances(normalize(m.train), m.labels, normalize(m.x))[0].min(1),
    "relative-mahalanobis": relative_mahalanobis,
    "knn": lambda m: NearestNeighbors(n_neighbors=16).fit(normalize(m.train)).kneighbors(normalize(m.x))[0][:, -1],
    "nnguide": nnguide,
    "vim": vim,
    "react": lambda m: m.energy(np.minimum(m.x, np.percentile(m.train, 90, method="nearest"))),
    "ash-p": lambda m: shaped(m, 65, lambda kept, even, factor: m.x * kept),
    "ash-b": lambda m: shaped(m, 65, lambda kept, even, factor: even * kept),
    "ash-s": lambda m: shaped(m, 90, lambda kept, even, factor: m.x * kept * factor),
    "scale": lambda m: shaped(m, 85, lambda kept, even, factor: m.x * factor),
    "openmax": openmax,
    "ddu-score": ddu,
    "psl-score": psl,
    "differential-entropy": lambda m: [stats.dirichlet(np.exp(z.clip(-10, 10)) + 1).entropy() for z in m.logits(m.x)],
}


@pytest.fixture(scope="module")
def compared(videos, tmp_path_factory):
    """A small softmax network's embeddings, and the folder with its scores."""
    folder = tmp_path_factory.mktemp("scores")
    run = folder / "run"
    fp32 = ["--precision", "fp32"]
    small = settings("network.width=4", "views.open_set.clips=2")
    evact(
        "train", videos / "train", "--config", "demo", "--method", "softmax", "--epochs", 5, *small, *fp32, "--out", run
    )
    own = {name: {"base": "softmax", "score.type": name.removesuffix("-score")} for name in list(SCORES)[-3:]}
    (folder / "scores.json").write_text(json.dumps({"compare": {"define": own}}))
    data = [videos / "train", "--known", videos / "test", "--unknown", videos / "unseen"]
    evact(
        "compare",
        *data,
        "--model",
        run,
        "--config",
        folder / "scores.json",
        "--methods",
        ",".join(SCORES),
        *fp32,
        "--out",
        folder,
    )

    def embed(*paths):
        lines = json_lines(
            evact("predict", run, *paths, "--json", "--embeddings", folder / "x.npy", "--overwrite", *fp32)
        )
        names = [line["video"].split("/")[-2] for line in lines]
        return np.load(folder / "x.npy").astype(float), np.unique(names, return_inverse=True)[1]

    weights = load_file(run / "model.safetensors")
    m = SimpleNamespace(folder=folder / "scores/test", x=embed(videos / "test", videos / "unseen")[0])
    m.weight, m.bias = (weights[f"cls_head.fc_cls.{name}"].astype(float) for name in ("weight", "bias"))
    m.logits = lambda x: x @ m.weight.T + m.bias
    m.energy = lambda x: -special.logsumexp(m.logits(x), 1)
    m.train, m.labels = embed(run / "training_videos.csv")
    m.held_out, m.held_out_labels = embed(run / "validation_videos.csv")
    return m


@pytest.mark.parametrize("method", SCORES)
def test_a_score_matches_an_independent_implementation(compared, method):
    with open(compared.folder / f"{method}-0.csv") as file:
        actual = [float(row["uncertainty"]) for row in csv.DictReader(file) if row["split"] != "calibration"]
    expected = np.array(SCORES[method](compared))
    assert expected.std() > 0
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=2e-3 * expected.std())
