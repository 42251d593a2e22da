import json
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utterkin.foundations.errors import UsageError
from utterkin.foundations.values import Between, from_plain, to_plain


@dataclass(frozen=True)
class Shape:
    pass


@dataclass(frozen=True)
class Disc(Shape):
    kind: ClassVar[str] = "disc"
    radius: float


@dataclass(frozen=True)
class Polygon(Shape):
    kind: ClassVar[str] = "polygon"
    sides: Annotated[int, Between(3, 8)] = 3


@dataclass(frozen=True)
class Drawing:
    shapes: tuple[Shape, ...] = ()
    ink: Literal["red", "blue"] = "red"
    title: str | None = None


shapes = st.builds(Disc, st.floats(-1e9, 1e9)) | st.builds(Polygon, st.integers(3, 8))


@given(st.builds(Drawing, st.lists(shapes).map(tuple), title=st.none() | st.text()))
def test_a_value_survives_json(drawing):
    assert from_plain(Drawing, json.loads(json.dumps(to_plain(drawing))), "drawing") == drawing


def test_numpy_scalars_become_plain():
    assert json.dumps(to_plain(Disc(np.float32(2)))) == '{"kind": "disc", "radius": 2.0}'


@pytest.mark.parametrize(
    ("plain", "message"),
    [
        ([], "drawing must be a table"),
        ({"inc": "red"}, "no key 'inc'. It allows: shapes, ink, title"),
        ({"ink": "green"}, "drawing.ink must be one of red, blue, not 'green'"),
        ({"title": 3}, "must be text"),
        ({"shapes": {}}, "must be a list"),
        ({"shapes": [{"kind": "blob"}]}, "shapes[0].kind must be one of disc, polygon"),
        ({"shapes": [{"kind": "disc"}]}, "lacks the key 'radius'"),
        ({"shapes": [{"kind": "disc", "radius": float("nan")}]}, "must be a number"),
        ({"shapes": [{"kind": "polygon", "sides": 9}]}, "sides must be from 3 to 8, not 9"),
        ({"shapes": [{"kind": "polygon", "sides": True}]}, "must be a whole number"),
    ],
)
def test_a_fault_is_named_with_what_is_allowed(plain, message):
    with pytest.raises(UsageError) as caught:
        from_plain(Drawing, plain, "drawing")
    assert message in str(caught.value)
