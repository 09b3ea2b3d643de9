"""ITLVQ's speed: against the same steps in NumPy and PyTorch, and against scikit-learn's classifiers."""

import warnings

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import workloads
from harness import Row, Run, timed

MODELS = ["default", "gaussian", "tangent", "default, column-major", "default, double"]


def mnist():
    return *workloads.mnist(), *workloads.mnist("t10k")


def letter():
    return *workloads.letter(), *workloads.letter("test")


def table(features, classes):
    samples, labels = make_classification(3000, features, n_informative=8, n_classes=classes, random_state=0)
    samples = samples.astype(np.float32)
    return samples[:1000], labels[:1000], samples[1000:], labels[1000:]


def call(ours, job, data, model="default", budget=0, seed=0, epochs=0):
    """Our side; the run's value holds `predicted`, `confidence` and `prototypes`."""
    samples, labels, queries, _ = data
    settings = {"model": MODELS.index(model), "budget": budget, "seed": seed, "epochs": epochs}
    return ours(job, samples=samples, labels=labels, queries=queries, **settings)


def numpy_recursion(data, iterations=100, count=40, sigma=15, epsilon=0.03):
    """Equation 10 with ItlvqOptions::paper_on_mnist's settings, in float32."""
    samples, labels, queries, _ = data

    def softmax(logits):
        terms = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -40))  # No slow denormals.
        return terms / terms.sum(1, keepdims=True)

    def logits(x, w):
        return np.float32(sigma) * (2 * (x @ w.T) - (w * w).sum(1))

    def train():
        one_hot = np.eye(10, dtype=np.float32)[labels]
        spread = 0.03 * np.sqrt(samples.var(0).mean())
        w = samples.mean(0) + spread * np.random.default_rng(0).standard_normal((count, 784), np.float32)
        classes = np.full((count, 10), 0.1, np.float32)
        for beta in np.geomspace(0.2, 5, iterations + 1, dtype=np.float32)[:-1]:
            a = logits(samples, w)
            q = softmax(a + (np.log(np.maximum(classes, 1e-12)).T / beta)[labels])
            gap = q - softmax(a)
            joint = q.T @ one_hot
            classes = joint / joint.sum(1, keepdims=True)
            w = w + epsilon * beta * 2 * sigma / len(samples) * (gap.T @ samples - gap.sum(0)[:, None] * w)
            keep = joint.sum(1) / len(samples) >= 0.5 / len(w)
            keep[classes.argmax(0)] = True
            w, classes = w[keep], classes[keep]
        return w, classes

    run = timed(train)
    w, classes = run.value
    return Run(run.seconds, {"predicted": (softmax(logits(queries, w)) @ classes).argmax(1)})


def torch_epochs(data, count, epochs, batch=256):
    """ITLVQ's steps without curves or pruning: noise, a learned metric, σ_k, compactness, Adam, the class table."""
    import torch

    samples, labels = torch.from_numpy(StandardScaler().fit_transform(data[0])), torch.from_numpy(data[1])
    features, diagonal = samples.shape[1], samples.shape[1] > 100
    w = samples[:count].clone().requires_grad_()
    omega = (torch.ones(features) if diagonal else torch.eye(features)).requires_grad_()
    log_sigma = torch.full((count,), -np.log(features)).requires_grad_()
    evidence = (0.9 * torch.eye(int(labels.max()) + 1)[labels[:count]] + 0.004).log().T.contiguous()
    joint = torch.zeros_like(evidence)
    adam = torch.optim.Adam([{"params": [w], "lr": 0.03}, {"params": [omega, log_sigma], "lr": 0.003}], fused=True)
    torch.set_flush_denormal(True)

    def train():
        for _ in range(epochs):
            for rows in torch.randperm(len(samples)).split(batch):
                shaped = (0.1 * torch.randn(2, len(rows), 1) * samples[torch.randint(min(256, len(samples)), (2, len(rows)))]).sum(0)
                x, y = samples[rows] + 0.3 * torch.randn(len(rows), features) + shaped, labels[rows]
                z, v = (x * omega, w * omega) if diagonal else (x @ omega.T, w @ omega.T)
                distances = torch.addmm((z * z).sum(1, keepdim=True) + (v * v).sum(1), z, v.T, alpha=-2)
                logits = distances * -log_sigma.exp()
                log_joint = logits.log_softmax(1) + evidence[y]
                q = log_joint.detach().softmax(1)
                adam.zero_grad()
                (-(log_joint.logsumexp(1) + 0.001 * (q * logits).sum(1)).mean()).backward()
                adam.step()
                joint.index_add_(0, y, q)
            evidence.copy_((joint / joint.sum(0) + 1e-4).log())

    run = timed(train)
    torch.set_flush_denormal(False)
    return Run(run.seconds)


def fitted(classifier, data):
    with warnings.catch_warnings(action="ignore"):
        run = timed(lambda: classifier.fit(data[0], data[1]))
    return Run(run.seconds, {"predicted": classifier.predict(data[2])})


def error_on(load):
    return lambda value: {"error": float(np.mean(np.ravel(value["predicted"]) != load()[3]))}


def rows(ours):
    yield Row(
        "the paper's recursion on MNIST, 100 iterations",
        lambda: call(ours, "paper", mnist(), "gaussian"),
        {"NumPy": lambda: numpy_recursion(mnist())},
        target=3, errors=error_on(mnist), slack=0.1)

    for name, load, count, epochs in [("MNIST", mnist, 100, 5), ("MNIST", mnist, 300, 5), ("Letter", letter, 260, 30)]:
        for model in MODELS[:1] if count != 100 else [MODELS[0], MODELS[3]]:
            yield Row(
                f"{epochs} epochs on {name}, {count} prototypes ({model})",
                lambda load=load, model=model, count=count, epochs=epochs: call(ours, "epochs", load(), model, count, epochs=epochs),
                {"PyTorch": lambda load=load, count=count, epochs=epochs: torch_epochs(load(), count, epochs)},
                target=5)

    yield Row(
        "default fit on MNIST, budget 100",
        lambda: call(ours, "fit", mnist(), budget=100),
        {"MLPClassifier": lambda: fitted(MLPClassifier(random_state=0), mnist())})

    for features, classes in [(20, 2), (60, 10)]:
        yield Row(
            f"default fit on a table of 1,000 x {features}, {classes} classes",
            lambda shape=(features, classes): call(ours, "fit", table(*shape)),
            {"random forest": lambda shape=(features, classes): fitted(RandomForestClassifier(), table(*shape))})

    def svm_prediction():
        svm = make_pipeline(StandardScaler(), SVC(C=10)).fit(*letter()[:2])
        return timed(lambda: svm.predict(letter()[2]))

    yield Row("bulk prediction on Letter", lambda: call(ours, "predict", letter(), budget=260), {"SVC": svm_prediction}, target=100)
    yield Row(
        "one Letter sample at a time",
        lambda: call(ours, "predict_one", letter(), budget=260),
        {"bulk on one thread": lambda: call(ours, "predict_serial", letter(), budget=260)},
        target=1 / 3)
