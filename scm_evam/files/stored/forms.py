"""How one kind of thing is stored: the keys of its JSON object, and what builds it from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NotRequired, TypedDict

from scm_evam.files.stored.json_values import Object, converted, require_keys


@dataclass(frozen=True)
class Form:
    """`required` and `optional` give each key's type, and `build` takes the keys as arguments.

    By default `build` is the class that it `stores`, and the `arguments` are its attributes.
    """

    stores: type
    required: Mapping[str, Any]
    optional: Mapping[str, Any] = field(default_factory=dict)
    build: Callable[..., Any] | None = None
    arguments: Callable[[Any], Object] | None = None

    @cached_property
    def types(self) -> Object:
        return {**self.required, **self.optional}

    @cached_property
    def _schema(self) -> Any:
        optional = {key: NotRequired[kind] for key, kind in self.optional.items()}
        return TypedDict("Form", {**self.required, **optional})  # type: ignore[operator]

    def read(self, value: Any, other_keys: tuple[str, ...], nested: Any = None) -> Any:
        require_keys(value, (*self.types, *other_keys))
        return (self.build or self.stores)(**converted(value, self._schema, nested))

    def arguments_of(self, thing: Any) -> Object:
        """Optional attributes that are empty are left out."""
        if self.arguments:
            return self.arguments(thing)
        given = ((key, getattr(thing, key)) for key in self.types)
        return {key: item for key, item in given if key in self.required or item not in (None, ())}
