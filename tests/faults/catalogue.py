"""Every fault. Each takes the stock, an empty folder, a size and a seed, asserts its promises, and returns counts."""

from collections.abc import Callable
from typing import NamedTuple

from tests.faults import csharp, disks, kills, mutations, orders, own_flights, parents, soak


class Fault(NamedTuple):
    inject: Callable
    small_size: int
    full_size: int


FAULTS = {
    "train_kills": Fault(kills.train_kills, 2, 100),
    "practice_kills": Fault(kills.practice_kills, 3, 100),
    "full_disks": Fault(disks.full_disks, 2, 10),
    "read_only_folders": Fault(disks.read_only_folders, 1, 5),
    "changing_models": Fault(disks.changing_models, 4, 200),
    "growing_logs": Fault(disks.growing_logs, 1, 10),
    "parents": Fault(parents.parents, 1, 10),
    "mutations": Fault(mutations.mutations, 3_000, 100_000),
    "orders": Fault(orders.orders, 30, 1_500),
    "csharp_files": Fault(csharp.csharp_files, 600, 5_000),
    "mutated_trainings": Fault(mutations.mutated_trainings, 2, 100),
    "own_flights": Fault(own_flights.own_flights, 1, 14),
    "soak": Fault(soak.soak, 400_000, 10_000_000),
}
