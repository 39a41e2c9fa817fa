"""AND, OR and XOR: when the parents that are present let a gene be gained."""

from typing import Any

RELATIONS = ("AND", "OR", "XOR")
AND, OR, XOR = range(3)


def relation_holds(relation: int, present: Any, parents: int) -> Any:
    """Whether `present` of a gene's `parents` are enough. `present` may be an array of counts.

    It is plain arithmetic, so that numba can compile it too.
    """
    if relation == AND or parents == 0:
        return present == parents
    if relation == OR:
        return present >= 1
    return present == 1
