import numpy as np
import pytest
import trimesh
from method_solids import Z, box, chair, degrees_between, random_rotation

from training.meshes import joined
from upright_addon.analysis import describe_paper
from upright_addon.core.bases import stable_bases, supporting_polygons
from upright_addon.core.measured import Shape
from upright_addon.core.paper.features import NAMES
from upright_addon.core.vectors import area_vectors, lengths, unit
from upright_addon.measure.hull import convex_hull
from upright_addon.measure.standin import stand_in


def features_of(mesh, up=Z):
    rotation = random_rotation(1)
    standing_in = stand_in(mesh[0] @ rotation.T, mesh[1])
    return _row(describe_paper(standing_in.shape), standing_in.axes @ rotation @ up)


def _row(described, up):
    row = (described.frames[:, 2] @ up).argmax()
    assert degrees_between(described.frames[row, 2], up) < 0.01
    return dict(zip(NAMES, described.features[row], strict=True))


def without_face(mesh, side):
    vertices, triangles = mesh
    heights = vertices @ side
    return vertices, triangles[heights[triangles].min(axis=1) < heights.max()]


def ups_of(mesh):
    standing_in = stand_in(*mesh)
    bases = stable_bases(supporting_polygons(convex_hull(standing_in.shape.points)))
    return np.array([base.up for base in bases]) @ standing_in.axes


def test_box():
    # Faces of 8, 12 and 24, twice each: 88 in all. It stands on one of 8, which it then hides.
    assert features_of(box(2, 4, 6)) == pytest.approx(
        {
            "stability": 1,
            "coincidence": 0,
            "collinearity": 0,
            "base_symmetry": 0,
            "face_parallelism": 16 / 88,
            "base_parallelism": 8 / 88,
            "visibility": 80 / 88,
            "base_area": 8 / 88,
        },
        abs=1e-5,
    )


def test_stability_is_the_base_over_the_overhang():
    frustum = box(2, 2, 2, top=2.5)
    assert features_of(frustum)["stability"] == pytest.approx(1 / 2.5)
    assert features_of(frustum, -Z)["stability"] == pytest.approx(1)


def test_wedge():
    # A 3-4-5 prism, 2 deep. Faces: floor 8, back 6, slope 10, ends 6 each; mass at x = 13/9, z = 1.
    corners = [(x, y, z) for y in (-1, 1) for x, z in ((0, 0), (4, 0), (0, 3))]
    hull = trimesh.convex.convex_hull(corners)
    found = features_of((np.array(hull.vertices), np.array(hull.faces)))
    radius = np.sqrt((4 - 13 / 9) ** 2 + 2)
    # Three of the four points lie at x = 2, a quarter of the gap from their mean; the fourth three quarters.
    assert found["coincidence"] == pytest.approx(3 / 8 * (2 - 13 / 9) / radius)
    assert found["collinearity"] == pytest.approx(0, abs=1e-6)
    assert found["face_parallelism"] == found["base_area"] == pytest.approx(8 / 36)
    assert found["base_parallelism"] == 0


def test_lopsided_base():
    # The mass is at (0, 0), polygon and shadow centre on (0.2, 0), and the half floor on (0.2, 0.2).
    walls = without_face(box((-0.2, 0.6), 0.8, 0.4), -Z)
    floor = np.array([(-0.2, 0, -0.2), (0.6, 0, -0.2), (0.6, 0.4, -0.2), (-0.2, 0.4, -0.2)])
    vertices, triangles = joined([walls, (floor, np.array([[0, 1, 2], [0, 2, 3]]))])
    vectors = area_vectors(vertices, triangles)
    found = _row(describe_paper(Shape(vertices, triangles, unit(vectors), lengths(vectors), vertices)), Z)
    assert found["base_symmetry"] == pytest.approx(0.2)
    assert found["collinearity"] == pytest.approx(0.1 / np.sqrt(2))  # the best line runs along (1, 1)


def test_visibility_hides_the_inside_of_an_upturned_cup():
    # A cube with a well in its top: 5 outer sides of 16, a rim of 7, well sides of 4 x 3 and a floor of 9.
    outer = without_face(box(4, 4, (0, 4)), Z)
    well = without_face(box(3, 3, (3, 4)), Z)
    vertices, triangles = joined([outer, well])
    top = [1, 3, 7, 5]
    rim = [f for a, b in zip(top, top[1:] + top[:1], strict=True) for f in ((a, b, b + 8), (a, b + 8, a + 8))]
    cup = vertices, np.concatenate([triangles, rim])
    assert features_of(cup)["visibility"] == pytest.approx((108 - 16) / 108)
    assert features_of(cup, -Z)["visibility"] == pytest.approx(80 / 108)


def test_faces_hidden_from_every_view_do_not_count():
    nested = joined([box(2, 4, 6), box(1, 1, 1)])
    assert features_of(nested)["visibility"] == pytest.approx(80 / 88)


def noisy_box():
    vertices, triangles = trimesh.remesh.subdivide_to_size(*box(1, 1.3, 2), 0.2)
    return vertices + np.random.default_rng(0).normal(0, 0.002, vertices.shape), triangles


@pytest.mark.parametrize(
    ("mesh", "within"), [(noisy_box(), 0.5), (box(1, 1.3, 2, soft=0.05), 0.01), (chair(short_foot=0.01), 1.6)]
)
def test_an_imperfect_base_is_still_one_base(mesh, within):
    angles = sorted(degrees_between(up, Z) for up in ups_of(mesh))
    assert angles[0] < within
    assert angles[1] > 20


def test_a_base_that_the_mass_overhangs_is_dropped():
    vertices, triangles = box(1, 1, (0, 4))
    vertices[:, 0] += vertices[:, 2] / 2
    ups = ups_of((vertices, triangles))
    assert len(ups) == 4
    assert np.abs(ups[:, 2]).max() < 0.9
