"""The ResNet-18 example, against timm's model and as a user runs it."""

import json
import subprocess
import sys
from importlib import import_module
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import brazen as bz

pytestmark = pytest.mark.own_tiers

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SAMPLES = Path(str(files("skimage") / "data"))


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        return import_module("resnet")


@pytest.fixture(scope="module")
def folder(example):
    return example.find_model(example.MODEL)


def run_example(*arguments):
    command = [sys.executable, EXAMPLES / "resnet.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)


def test_logits_and_names_are_timms(example, folder):
    timm, torch = import_module("timm"), import_module("torch")
    reference = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(reference))
    classifier = example.Classifier(folder)
    for name in ("coffee.png", "camera.png"):
        with Image.open(SAMPLES / name) as image, torch.no_grad():
            expected = reference(prepare(image.convert("RGB"))[None])[0]
        np.testing.assert_allclose(classifier.logits(SAMPLES / name).numpy(), expected, atol=5e-5)
    assert classifier.class_names() == timm.data.ImageNetInfo().label_descriptions()


def test_the_sample_is_a_cat():
    result = run_example("--top", "2")
    assert result.returncode == 0, result.stderr
    _, first, second = result.stdout.splitlines()
    assert "cat" in first and "cat" in second


def test_a_folder_with_classes_of_its_own(example, folder, tmp_path):
    config = example.read_config(folder) | {"num_classes": 2, "label_names": ["cat", "espresso"]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    weights = bz.load(folder / "model.safetensors")
    for name in ("fc.weight", "fc.bias"):
        weights[name] = weights[name][[285, 967]]
    bz.save(weights, tmp_path / "model.safetensors")
    result = run_example(SAMPLES / "coffee.png", SAMPLES / "chelsea.png", "--model", tmp_path)
    assert [line.split()[-1] for line in result.stdout.splitlines()[1::3]] == ["espresso", "cat"]


def test_bad_files_are_named(folder, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    (tmp_path / "config.json").write_text('{"architecture": "resnet50"}')
    for arguments, message in [
        ((tmp_path / "notes.jpg", "--model", folder), "cannot read"),
        (("--model", tmp_path), "does not describe"),
    ]:
        result = run_example(*arguments)
        assert result.returncode == 1
        assert message in result.stderr and str(tmp_path) in result.stderr
        assert "Traceback" not in result.stderr


@pytest.mark.parametrize("keeps_logits", [False, True])
def test_memory_is_bounded_when_no_grad_is_forgotten(example, keeps_logits):
    model, images = example.ResNet18().eval(), np.ones((1, 3, 64, 64), np.float32)
    budget = 4 * images.nbytes

    def peak_of(calls):
        bz.reset_peak_bytes()
        kept = []
        for _ in range(calls):
            kept.append(model(bz.asarray(images)).sync()[:1])
            if not keeps_logits:
                kept.clear()
        return bz.stats()["peak_bytes"] - len(kept) * 4000

    with bz.no_grad():
        peak_of(3)  # The weights are packed.
        careful = peak_of(3)
    with bz.flag_scope(history_budget=budget):
        assert peak_of(40) <= careful + budget + images.nbytes
