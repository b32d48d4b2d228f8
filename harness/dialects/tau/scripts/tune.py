"""Runs the entrypoint's train_func(config) under Ray Train, once for each point of the grid."""

import importlib
import json
import os
import runpy
import sys
import uuid

from ray import train, tune
from ray.train.torch import TorchConfig, TorchTrainer
from ray.tune.integration.ray_train import TuneReportCallback


def setting(name):
    return os.environ[f"TAU_{name}"]


def worker_loop(config):
    # Each worker loads it for itself: a function from a file by path cannot be pickled by name.
    if "TAU_TUNE_TRAIN_PATH" in os.environ:
        return runpy.run_path(setting("TUNE_TRAIN_PATH"))["train_func"](config)
    return importlib.import_module(setting("TUNE_TRAIN_MODULE")).train_func(config)


def trial(config):
    backend = setting("DIST_BACKEND")
    TorchTrainer(
        worker_loop,
        train_loop_config=config,
        torch_config=TorchConfig(backend=backend),
        scaling_config=train.ScalingConfig(num_workers=int(setting("NUM_WORKERS")), use_gpu=backend == "nccl"),
        run_config=train.RunConfig(name=uuid.uuid4().hex, callbacks=[TuneReportCallback()]),
    ).fit()


metric = setting("TUNE_METRIC")
grid = json.loads(setting("TUNE_PARAM_SPACE"))
trials = tune.Tuner(
    trial,
    param_space={key: tune.grid_search(value) if isinstance(value, list) else value for key, value in grid.items()},
    tune_config=tune.TuneConfig(
        metric=metric,
        mode=setting("TUNE_MODE"),
        num_samples=int(setting("TUNE_NUM_SAMPLES")),
        max_concurrent_trials=int(setting("TUNE_MAX_CONCURRENT_TRIALS")),
    ),
).fit()
if trials.num_errors:
    sys.exit(f"error: {trials.num_errors} of {len(trials)} trials failed")
best = trials.get_best_result()
print(f"The best {metric} is {best.metrics[metric]}, at {best.config}")
