"""Which classes each object's collections give it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import bpy

from pipeline_lib.simulation.blender.conventions import plain


def object_classes(classes: Sequence[str]) -> dict[Any, set[str]]:
    """A collection that is not named after a class has the class of the one that holds it."""
    named = {plain(name): name for name in classes}
    parents = defaultdict(list)
    for collection in bpy.data.collections:
        for child in collection.children:
            parents[child].append(collection)

    @cache
    def classes_of(collection: Any) -> set[str]:
        if name := named.get(plain(collection.name)):
            return {name}
        return set().union(*map(classes_of, parents[collection]))

    found: dict[Any, set[str]] = defaultdict(set)
    for collection in bpy.data.collections:
        for member in collection.objects:
            found[member] |= classes_of(collection)
    return found
