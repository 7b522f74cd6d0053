import math
import resource
from dataclasses import replace
from itertools import pairwise

import msgpack
import pytest

from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.store.pilot_file import write_pilot
from tests.faults.catalogue import FAULTS
from tests.faults.mutator import array
from tests.faults.rig import Stock, copy_of, is_sentence, newest_file, newest_number
from tests.faults.samples import with_checksum
from tests.processes import Child
from tests.test_stored import V2


@pytest.fixture(scope="module")
def stock(tmp_path_factory, lap_model):
    return Stock(tmp_path_factory.mktemp("stock"), lap_model)


@pytest.mark.parametrize("name", [name for name in FAULTS if name != "csharp_files"])
def test_the_program_keeps_its_promises_under(name, stock, tmp_path):
    """The one that needs the C# toolchain is in tests/unity/test_runtime.py."""
    fault = FAULTS[name]
    assert fault.inject(stock, tmp_path, fault.small_size, 0)


def serve_in_little_memory(model):
    return Child("serve", "--model", model, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29)))


def zeros(*shape):
    return array("<f4", shape, bytes(4 * math.prod(shape)))


@pytest.mark.parametrize(
    "sizes, biases",
    [((0, 2**31, 0), (0, 1, 0)), ((0, 2**18, 0), (0, 2**18, 0)), ((1, 2**18, 1), (1, 2**18, 1))],
    ids=["broadcast", "empty arrays", "one wide layer"],
)
def test_a_small_checkpoint_that_would_take_gigabytes_is_passed_over(stock, tmp_path, sizes, biases):
    model = copy_of(stock.trained, tmp_path / "model")
    sound = newest_number(model)
    contents = msgpack.unpackb(msgpack.unpackb(newest_file(model).read_bytes())["contents"])
    contents["policy"] = {
        "part": "network",
        "weights": [zeros(*shape) for shape in pairwise([25, *sizes, 54])],
        "biases": [zeros(size) for size in [*biases, 54]],
    }
    (model / "99.pilot").write_bytes(with_checksum(msgpack.packb(contents)))
    with serve_in_little_memory(model) as service:
        service.receive()
        assert service.act(stock.lap.obs[:512])["model"] == sound
        assert "99.pilot is damaged" in service.close()[1]


@pytest.mark.parametrize(
    "kind, sizes, reply", [("kart", {"braking": 1e-14}, "error"), ("gunship", {"turning": 1e6}, "route")]
)
def test_an_open_route_for_a_pilot_with_a_wild_envelope_is_answered(tmp_path, kind, sizes, reply):
    pilot = require_checkpoint(V2 / kind).pilot
    wild = replace(pilot.policy, envelope=replace(pilot.policy.envelope, **sizes))
    write_pilot(tmp_path / "friend.pilot", replace(pilot, policy=wild))
    with serve_in_little_memory(tmp_path) as service:
        service.receive()
        service.send(type="route", route=1, points=[[0, 80, 0], [0, 90, 400], [400, 80, 400]])
        assert service.receive()["type"] == reply


def test_very_many_vehicles_find_their_places_on_a_long_route_in_little_memory(stock):
    with serve_in_little_memory(stock.trained) as service:
        service.receive()
        service.send(type="route", route=1, points=[[0, 80, 0], [0, 80, 1e6]])
        assert service.receive()["type"] == "route"
        planes = stock.lap.obs.take(range(8192), axis=0, mode="wrap")
        assert len(service.act(planes, routes=[1] * len(planes))["actions"]) == len(planes)


def test_a_message_that_swells_when_unpacked_or_repeated_is_refused(stock):
    empty_maps = [[{}] * 2**17] * 63
    with serve_in_little_memory(stock.trained) as service:
        service.receive()
        for swollen in ({"note": empty_maps}, {"id": "x" * 2**20}):
            reply = service.act(stock.planes, **swollen)
            assert reply["code"] == "bad_request" and is_sentence(reply["message"])
        assert service.act(stock.planes, id="short")["id"] == "short"
