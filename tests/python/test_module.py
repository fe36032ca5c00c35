"""What a module takes for its state, and what can be done to that."""

import copy
import pickle
from collections import OrderedDict
from functools import cached_property

import numpy as np
import pytest
import torch
from against_torch import assert_close, normal

import brazen as bz
from brazen import nn


class Scale(bz.Module):
    def __init__(self):
        self.w = bz.randn(2, 3).T * 2
        self.b = bz.randn(6).reshape(3, 2)

    def execute(self, x):
        return x * self.w + self.b


def network(nn=nn):
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 2))


def names(named):
    return [name for name, _ in named]


def values_of(module):
    return {key: array.tolist() for key, array in module.state_dict().items()}


def test_either_name_runs_whichever_the_parent_has():
    class Forward(Scale):
        def forward(self, x):
            return super().forward(x) + 1

    class Execute(Forward):
        def execute(self, x, *, more=0):
            return super().execute(x) + more

    layer = Execute()
    for run in (layer, layer.forward, layer.execute):
        assert_close(run(0.0, more=2), layer.b.numpy() + 1 + 2)
    with pytest.raises(NotImplementedError, match="neither forward nor execute"):
        nn.Module()(1)


def test_which_attributes_are_state():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.order = bz.arange(3)
            self.child = Scale()
            self.weight = bz.ones(3)
            self._mask = bz.ones(3)
            self._declared = nn.Parameter(np.ones(2), requires_grad=False)
            self.register_buffer("total", bz.zeros(3))
            self.register_buffer("table", bz.zeros(3), persistent=False)
            self.register_parameter("absent", None)
            self.kept = None

        @cached_property
        def cached(self):
            return bz.ones(3)

        def forward(self, x):
            self.kept = self.seen = x * self.cached
            self.total = self.total + x
            self.late, self.late_child = nn.Parameter(bz.ones(1)), Scale()

    module = Mixed()
    module(bz.ones(3))
    module.seen = bz.zeros(3)
    own, below = (
        ["weight", "_declared", "late"],
        ["child.w", "child.b", "late_child.w", "late_child.b"],
    )
    assert names(module.named_parameters()) == own + below
    assert names(module.named_parameters("top", recurse=False)) == [f"top.{name}" for name in own]
    assert names(module.named_buffers()) == ["order", "total", "table"]
    assert list(module.state_dict()) == [*own, "order", "total", *below]
    assert next(module.parameters()) is module.parameters()[0] is module.weight


def test_modules_in_plain_containers_count_once_and_cycles_end():
    top = nn.Module()
    top.blocks = [nn.relu, {"a": Scale()}, "word"]
    top.blocks.append(top.blocks)
    top.steps = [Scale()]
    top.net = nn.Sequential(*top.steps)
    top._hidden = [Scale()]
    top.net[0].owner = top
    assert names(top.named_modules()) == ["", "blocks.1.a", "net", "net.0"]
    assert list(top.state_dict()) == ["blocks.1.a.w", "blocks.1.a.b", "net.0.w", "net.0.b"]
    assert not any(each.training for each in top.eval().modules())
    assert top._hidden[0].is_training() and top.get_submodule("net.0") is top.steps[0]
    visited = []
    top.apply(visited.append)
    assert visited == [top.blocks[1]["a"], top.net[0], top.net, top]
    assert "(owner): ..." in repr(top)


def tied():
    module = nn.Sequential(nn.Embedding(4, 3), nn.Linear(3, 4, bias=False))
    module[1].weight = module[0].weight
    return module


def test_a_tied_weight_is_one_parameter_with_two_names():
    module, table = tied(), normal(4, 3)
    assert len(module.parameters()) == 1 and list(module.state_dict()) == ["0.weight", "1.weight"]
    assert module.load_state_dict({"1.weight": table}) == ([], [])
    with pytest.raises(ValueError, match=r"'1\.weight' differs from '0\.weight'"):
        module.load_state_dict({"0.weight": table + 1, "1.weight": table})
    for same in (module.double(), copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert same[0].weight is same[1].weight
        assert_close(same[0].weight, table.astype("float64"))


@pytest.mark.parametrize("level", [0, 5])
def test_new_parameters_are_stored_float32_and_unrelated(level):
    class Twins(nn.Module):
        def __init__(self):
            self.inner, self.scale = network(), Scale()
            self.first = bz.randn(3)
            self.second = self.first.copy()
            self.listed = nn.ParameterList([bz.randn(3)])

    with bz.flag_scope(amp_level=level):
        module = Twins()
        module.extra = nn.Parameter(bz.randn(3))
        module.inner[0].load_state_dict({"bias": np.full(4, 1e-9, "float32")}, strict=False)
    assert {each.dtype.name for each in module.parameters()} == {"float32"}
    assert not bz.explain(module.parameters(), module.buffers()).kernels
    assert module.inner[0].bias[0].item() == np.float32(1e-9)
    assert bz.grad(module.second.sum(), module.first).tolist() == [0, 0, 0]


def test_making_a_module_cuts_no_gradient_to_what_it_was_given():
    class Shift(nn.Module):
        def __init__(self, by):
            self.by = by * 2

    class Borrow(nn.Module):
        def __init__(self, other):
            self.b = other.b

    scale = Scale()
    first = scale.b * 1
    loss = first + Shift(scale.b).by + Borrow(scale).b
    assert bz.grad(loss, scale.b).tolist() == [[4, 4]] * 3


def test_a_state_dict_is_a_snapshot_both_ways():
    module, other = network(), network()
    before, state = values_of(module), module.state_dict()
    other.load_state_dict(state)
    nn.SGD(module.parameters(), 1.0).step(bz.square(module(bz.asarray(normal(5, 3)))).sum())
    assert values_of(module) != before == {key: array.tolist() for key, array in state.items()}
    state["0.bias"][...] = 7
    assert values_of(other) == before


@pytest.mark.parametrize("kind", ["tensor", "parameter", "bfloat16", "numpy", "double"])
def test_foreign_arrays_load_as_copies(kind):
    theirs, ours = network(torch.nn), network()
    state = theirs.to(torch.bfloat16 if kind == "bfloat16" else torch.float32).state_dict(
        keep_vars=kind == "parameter"
    )
    expected = {key: each.tolist() for key, each in state.items()}
    if kind in ("numpy", "double"):
        state = {
            key: each.numpy()
            for key, each in (theirs.double() if kind == "double" else theirs).state_dict().items()
        }
    ours.load_state_dict(state)
    theirs[0].weight.data.zero_()
    assert values_of(ours) == expected and ours[0].weight.dtype == "float32"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"3.bias": None}, "missing '3.bias'"),
        ({"other": np.ones(1)}, "unexpected 'other'"),
        ({"3.bias": np.ones(1)}, r"'3.bias': it has shape \(1,\), and the module's has \(2,\)"),
        ({"3.bias": "text"}, "'3.bias': .*"),
        ({"1.num_batches_tracked": np.array(0.5)}, "'1.num_batches_tracked': it has dtype float64"),
    ],
)
def test_a_file_that_does_not_fit_is_named_and_changes_nothing(tmp_path, change, message):
    module, path = network(), tmp_path / "weights.safetensors"
    before, state = values_of(module), network().state_dict() | change
    bz.save({"model": {key: each for key, each in state.items() if each is not None}}, path)
    with pytest.raises(ValueError, match=f"weights.safetensors does not fit the module: {message}"):
        module.load_state_dict(bz.load(path)["model"])
    assert values_of(module) == before


def test_lenient_loading_and_jittors_files(tmp_path):
    module, other, path = network(), network(), tmp_path / "weights.safetensors"
    state = {"0.weight": normal(3), "0.bias": normal(4), "other": 1}
    with pytest.raises(ValueError, match="it has shape"):
        module.load_state_dict(state, strict=False)
    missing, unexpected = module[0].load_state_dict({"bias": normal(4), "other": 1}, strict=False)
    assert (missing, unexpected, module[0].bias.tolist()) == (
        ["weight"],
        ["other"],
        normal(4).tolist(),
    )
    with pytest.warns(UserWarning, match="missing 'weight'"):
        module[0].load_parameters({"bias": normal(4)})
    module.save(path)
    other.load(path)
    assert values_of(other) == values_of(module)
    with pytest.raises(TypeError, match="expected a dict"):
        other.load_state_dict(path)


@pytest.mark.any_device
def test_an_optimizer_keeps_its_parameters_and_they_stay_frozen():
    module = nn.Linear(2, 1)
    optimizer = nn.SGD(module.parameters(), 0.5)
    module.bias.requires_grad = False
    module.to(bz.zeros(1).device, "float64")
    module.load_state_dict({"weight": np.ones((1, 2)), "bias": np.ones(1)})
    optimizer.step(module(bz.ones(2, dtype="float64")).sum())
    assert values_of(module) == {"weight": [[0.5, 0.5]], "bias": [1]}
    assert module.weight.dtype == "float64" and module.bias.is_stop_grad()
    assert all(each.requires_grad for each in module.requires_grad_().parameters())
    assert not any(each.requires_grad for each in module.requires_grad_(False).parameters())


@pytest.mark.cuda
def test_a_moved_module_stays_there_and_another_follows_the_flag():
    x = bz.asarray(normal(5, 3))
    with bz.flag_scope(use_cuda=False):
        moved, free = network().cuda(), network()
        moved.load_state_dict(free.state_dict())
        assert {each.device for each in moved.state_dict().values()} == {"cuda:0"}
        assert nn.Linear(2, 2, device="cuda").weight.device == moved(x).device == "cuda:0"
    free.load_state_dict(moved.state_dict())
    assert (free(x).device, moved.cpu()(x).device) == ("cuda:0", "cpu")
    with bz.flag_scope(use_cuda=False):
        assert_close(free(x), moved(x).numpy())
        assert free(x).device == "cpu"


def test_casts_leave_integers_and_shared_memory_alone():
    module = network().half()
    assert [each.dtype for each in module[1].buffers()] == ["float16", "float16", "int64"]
    with pytest.raises(TypeError, match="must stay floats"):
        module.to("int8")
    memory = np.zeros(2, "float16")
    module[3].bias = bz.asarray(memory, copy=False)
    with pytest.raises(ValueError, match=r"'3\.bias' shares its memory"):
        module.float()
    module.load_state_dict({"3.bias": np.ones(2)}, strict=False)
    assert memory.tolist() == [1, 1] and module[0].bias.dtype == "float16"


def test_copies_are_independent():
    module, x = network(), bz.asarray(normal(5, 3))
    module(x)
    before = values_of(module)
    for copied in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert values_of(copied) == before
        nn.SGD(copied.parameters(), 1.0).step(copied(x).sum())
        assert values_of(copied) != before == values_of(module)


def test_hooks_see_and_change_a_call():
    layer, seen = nn.Identity(), []
    first = layer.register_forward_pre_hook(lambda module, arguments: arguments[0] + 1)
    layer.register_forward_hook(lambda *call: seen.append(call))
    with layer.register_forward_hook(lambda module, arguments, result: result * 10):
        assert layer(1) == 20
    first.remove()
    assert layer(1) == 1 and seen == [(layer, (2,), 2), (layer, (1,), 1)]


def test_repr_shows_children_and_settings():
    inner = nn.Sequential(nn.Conv2d(1, 2, 3, bias=False), nn.MaxPool2d(2))
    assert repr(nn.ModuleDict({"inner": inner, "drop": nn.Dropout(0.1)})) == (
        "ModuleDict(\n"
        "  (inner): Sequential(\n"
        "    (0): Conv2d(in_channels=1, out_channels=2, kernel_size=(3, 3), bias=False)\n"
        "    (1): MaxPool2d(kernel_size=2)\n"
        "  )\n"
        "  (drop): Dropout(p=0.1)\n"
        ")"
    )


@pytest.mark.parametrize("kind", ["Sequential", "ModuleList"])
def test_lists_change_as_pytorchs_do(kind):
    def states(nn):
        layers = [nn.Linear(size, 1) for size in range(1, 7)]
        items = getattr(nn, kind)().extend(layers[:3])
        items.insert(1, layers[3])
        items[-1] = layers[4]
        del items[0]
        items += getattr(nn, kind)().append(layers[5]).append(layers[5])
        return [
            [(key, tuple(each.shape)) for key, each in part.state_dict().items()]
            for part in (items, items[1:3])
        ]

    assert states(nn) == states(torch.nn)
    with pytest.raises(IndexError, match="index 0 is out of range for 0 items"):
        getattr(nn, kind)()[0]
    with pytest.raises(TypeError, match="got the class ReLU"):
        nn.Sequential(nn.ReLU)
    with pytest.raises(TypeError, match="holds modules and functions, got int"):
        getattr(nn, kind)([1])


def test_sequential_takes_names_lists_and_functions():
    steps = nn.Sequential(OrderedDict(add=lambda x: x + 1, same=nn.Identity()))
    steps.add_module("twice", lambda x: x * 2)
    steps.last = nn.Sequential([abs, str])
    assert (steps(-4), steps[:2](1), len(steps), steps["same"]) == ("6", 2, 4, steps.same)
    assert nn.ModuleList([abs, str])(-1) == "1"


def test_containers_by_key_and_of_parameters():
    top = nn.ModuleDict({"list": nn.ParameterList([bz.ones(1), np.ones(2)]), "gone": Scale()})
    top["dict"] = nn.ParameterDict({"_a": bz.ones(3)})
    del top["gone"]
    assert names(top.named_parameters()) == ["list.0", "list.1", "dict._a"]
    assert "list" in top and "gone" not in top and top["list"][1].shape == (2,)
    for key in ("keys", "a.b"):
        with pytest.raises(ValueError, match=key):
            top[key] = Scale()
