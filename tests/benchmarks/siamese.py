"""Siamese ITLVQ against the same network and the same steps in PyTorch, in float with channels last."""

import numpy as np
import torch
from torch import nn

import workloads
from harness import Row, Run, timed

NONE, TANH, RELU = range(3)
# Units, window (0 is dense), pooled, activation.
PAPER = [(64, 5, 1, TANH), (32, 5, 1, TANH), (64, 0, 0, NONE)]
DEEPER = [(32, 5, 1, RELU), (32, 3, 0, RELU), (64, 3, 1, RELU), (64, 0, 0, NONE)]
BATCH, PROTOTYPES, RATE = 128, 11, 2e-3


def digits(count, queries, colour=False):
    """The first `count` training images to learn from, and the last `queries` to predict."""
    images, labels = workloads.mnist()
    shape = (32, 32, 3) if colour else (28, 28, 1)

    def shaped(rows):
        if not colour:
            return rows
        padded = np.pad(rows.reshape(-1, 28, 28, 1), ((0, 0), (2, 2), (2, 2), (0, 0)))
        return (padded * np.float32([1, 0.6, 0.3])).reshape(len(rows), -1)

    chosen = [np.flatnonzero(labels == k % 10)[k // 10] for k in range(PROTOTYPES)]
    return {
        "shape": shape,
        "samples": shaped(images[:count]),
        "labels": labels[:count],
        "prototypes": shaped(images[chosen]),
        "class_table": 0.9 * np.eye(10)[labels[chosen]] + 0.01,
        "queries": shaped(images[-queries:]),
    }


def network(shape, layers):
    """Pools before the activation, as we do, which is the faster order."""
    height, width, channels = shape
    modules = []
    for units, window, pooled, activation in layers:
        if window:
            modules.append(nn.Conv2d(channels, units, window))
            height, width = (height - window + 1) // (1 + pooled), (width - window + 1) // (1 + pooled)
        else:
            modules += [nn.Flatten(), nn.Linear(height * width * channels, units)]
            height = width = 1
        modules += [nn.MaxPool2d(2)] * pooled + [[], [nn.Tanh()], [nn.ReLU()]][activation]
        channels = units
    return nn.Sequential(*modules).to(memory_format=torch.channels_last)


def pytorch(job, layers, shape, samples, labels, prototypes, class_table, queries):
    torch.manual_seed(0)
    samples, prototypes, queries = (
        torch.from_numpy(rows).view(-1, *shape).permute(0, 3, 1, 2) for rows in (samples, prototypes, queries)
    )
    labels, table = torch.from_numpy(labels), torch.tensor(class_table, dtype=torch.float32)
    f = network(shape, layers)
    adam = torch.optim.Adam(f.parameters(), RATE, fused=True)

    def log_s(z, v):
        return (2 * z @ v.T - (v * v).sum(1)).log_softmax(1)

    def epoch():
        batches = torch.randperm(len(samples)).split(BATCH)
        joint = torch.zeros_like(table)
        for step, batch in enumerate(batches):
            adam.param_groups[0]["lr"] = RATE * min(1, 20 * (step + 1) / len(batches)) * (1 - step / len(batches))
            codes = f(torch.cat([samples[batch], prototypes]).contiguous(memory_format=torch.channels_last))
            logs = log_s(codes[: len(batch)], codes[len(batch) :])
            q = (logs.detach() + table.log().T[labels[batch]]).softmax(1)
            adam.zero_grad()
            (-(q * logs).sum() / len(batch)).backward()
            adam.step()
            joint.index_add_(1, labels[batch], q.T)
            if step % 4 == 3:
                joint += 10 * table + 1e-4
                table.copy_(joint / joint.sum(1, keepdim=True))
                joint.zero_()

    @torch.inference_mode()
    def predict():
        v = f(prototypes)
        return torch.cat([(log_s(f(x), v).exp() @ table).argmax(1) for x in queries.split(BATCH)]).numpy()

    training, prediction = timed(epoch), timed(predict)
    return Run((training if job == "epoch" else prediction).seconds, prediction.value)


def error_rate(predictions):
    return {"error rate": np.mean(predictions.ravel() != workloads.mnist()[1][-len(predictions) :])}


def rows(ours):
    def row(name, job, layers, target, **data):
        return Row(
            name,
            lambda: ours(job, "predictions", layers=layers, **digits(**data)),
            {"PyTorch": lambda: pytorch(job, layers, **digits(**data))},
            target,
            error_rate,
            slack=0.5,  # The two sides start from different random weights.
        )

    yield row("epoch, the paper's layers, 60,000 images", "epoch", PAPER, 2, count=60000, queries=2000)
    yield row("epoch, three ReLU convolutions, 60,000 images", "epoch", DEEPER, 2, count=60000, queries=2000)
    yield row("epoch, the paper's layers, 10,000 of 32x32x3", "epoch", PAPER, 2, count=10000, queries=2000, colour=True)
    yield row("prediction, the paper's layers, 10,000 images", "predict", PAPER, 1, count=4000, queries=10000)
