"""3MF and COLLADA, checked with lib3mf, pycollada and three.js."""

import io
import zipfile

import collada
import lib3mf
import numpy as np
import pytest
import trimesh
from batch_helpers import MOVE, apply, assert_same_points, chair, read, rewrite
from other_readers import with_three
from test_point_files import saved

from upright_addon import UprightError
from upright_addon.formats import collada_meshes, xml_tree

CORE = "http://schemas.microsoft.com/3dmanufacturing"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
CHAIR = chair()


def words(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def object_3mf(number, name, shape):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in shape.vertices)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in shape.faces)
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles></mesh>"
    return f'<object id="{number}" name="{name}" type="model">{mesh}</object>'


def model_3mf(objects=None, items=None):
    objects = objects or object_3mf(1, "Chair", CHAIR) + (
        '<object id="2" name="Pair"><components><component objectid="1"/>'
        '<component objectid="1" transform="0 1 0 -1 0 0 0 0 2 3 0 0"/></components></object>'
    )
    items = (
        items
        or """<item objectid="1"/><item partnumber="a>b" transform='1 0 0 0 1 0 0 0 1 0 5 0' objectid="2"/>"""
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<model unit="millimeter" xmlns="{CORE}/core/2015/02"><!-- caf\xe9 -->
<resources>{objects}</resources><build>{items}</build></model>""".encode()


def package_3mf(model, **more):
    kinds = {"rels": "openxmlformats-package.relationships", "model": "ms-package.3dmanufacturing-3dmodel"}
    types = "".join(
        f'<Default Extension="{key}" ContentType="application/vnd.{kind}+xml"/>'
        for key, kind in kinds.items()
    )
    link = f'<Relationship Target="/3D/3dmodel.model" Id="r" Type="{CORE}/2013/01/3dmodel"/>'
    files = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">{types}</Types>',
        "_rels/.rels": f'<Relationships xmlns="{PACKAGE}/relationships">{link}</Relationships>',
        "3D/3dmodel.model": model,
        "Metadata/slicer.config": "infill = 15%",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        for name, content in (files | more).items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def points_by_lib3mf(path):
    """As a slicer would get them: all items, in their places."""
    scene = lib3mf.get_wrapper().CreateModel()
    reader = scene.QueryReader("3mf")
    reader.ReadFromFile(str(path))
    assert reader.GetWarningCount() == 0
    scene.QueryWriter("stl").WriteToFile(str(path.with_suffix(".stl")))
    return trimesh.load(path.with_suffix(".stl")).vertices


def test_3mf_changes_only_its_items(tmp_path):
    path = saved(tmp_path / "a.3mf", package_3mf(model_3mf()))
    turned = rewrite(path)
    before, after = map(points_by_lib3mf, (path, turned))
    assert_same_points(read(path).bodies[0].vertices, before)
    assert_same_points(after, apply(MOVE, before))
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(turned) as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == ["3D/3dmodel.model"]
        assert new.read("3D/3dmodel.model").split(b"<build>")[0] == model_3mf().split(b"<build>")[0]


def test_3mf_items_move_alone_and_may_lie_in_other_parts(tmp_path):
    items = '<item objectid="1"/><item xmlns:p="p" p:path="/3D/Other%20one.model" objectid="2"/>'
    content = package_3mf(
        model_3mf(object_3mf(1, "Own", CHAIR), items), **{"3D/other one.model": model_3mf()}
    )
    path = saved(tmp_path / "a.3mf", content)
    before, after = (
        read(file, each_object=True).bodies for file in (path, rewrite(path, {1: MOVE}, each_object=True))
    )
    assert [(body.name, len(body.triangles)) for body in after] == [("Own", 72), ("Pair", 144)]
    assert np.array_equal(after[0].vertices, before[0].vertices)
    assert np.allclose(after[1].vertices, apply(MOVE, before[1].vertices))


def source(name, values, width, kind="float"):
    parameters = {1: ["W"], 3: "XYZ", 16: ["TRANSFORM"]}[width]
    type_name = "float4x4" if width == 16 else kind.lower()
    columns = "".join(f'<param name="{axis}" type="{type_name}"/>' for axis in parameters)
    return f"""<source id="{name}">
    <{kind}_array id="{name}-a" count="{np.size(values)}">{words(values)}</{kind}_array>
    <technique_common><accessor source="#{name}-a" count="{np.size(values) // width}" stride="{width}">
    {columns}</accessor></technique_common></source>"""


def geometry(name, shape, kind="triangles"):
    counts = f"<vcount>{words([3] * len(shape.faces))}</vcount>" * (kind == "polylist")
    corners = np.stack([shape.faces * 0, shape.faces], axis=-1)
    return f"""<geometry id="{name}"><mesh>
    {source(name + "-p", shape.vertices, 3)}{source(name + "-n", [0, 0, 1], 3)}
    <vertices id="{name}-v"><input semantic="POSITION" source="#{name}-p"/></vertices>
    <{kind} count="{len(shape.faces)}"><input semantic="VERTEX" source="#{name}-v" offset="1"/>
    <input semantic="NORMAL" source="#{name}-n" offset="0"/>{counts}<p>{words(corners)}</p>
    </{kind}></mesh></geometry>"""


RIGID = """<node id="a" name="One"><translate sid="t">1 2 3</translate><rotate sid="r">0 0.6 0.8 30</rotate>
  <scale sid="s">1 2 1</scale><instance_geometry url="#chair"/></node><node id="empty"/>
<node id="b" name="Two"><matrix>0 -1 0 4 1 0 0 5 0 0 1 6 0 0 0 1</matrix>
  <instance_node url="#part"/></node>"""
SKINNED = """<node id="skin"><instance_controller url="#rig">
  <skeleton>#hip</skeleton></instance_controller></node>
<node id="hip" sid="Hip" type="JOINT"><matrix>1 0 0 1 0 0 -1 0 0 1 0 0 0 0 0 1</matrix>
  <node id="knee" sid="Knee" type="JOINT"><matrix>1 0 0 0 0 1 0 2 0 0 1 0 0 0 0 1</matrix></node></node>"""
LIFT = np.eye(4) + np.eye(4, k=3)
CONTROLLER = f"""<library_controllers><controller id="rig"><skin source="#chair">
<bind_shape_matrix>{words(LIFT)}</bind_shape_matrix>{source("j", ["Hip", "Knee"], 1, "Name")}
{source("m", [np.eye(4), LIFT], 16)}{source("w", [0.25, 0.75], 1)}
<joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#m"/></joints>
<vertex_weights count="48"><input semantic="JOINT" source="#j" offset="0"/>
<input semantic="WEIGHT" source="#w" offset="1"/><vcount>{words([2] * 48)}</vcount>
<v>{words([0, 0, 1, 1, 0, 1, 1, 0] * 24)}</v></vertex_weights></skin></controller></library_controllers>"""


def dae(nodes=RIGID, more="", up="Y_UP", other=CHAIR):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>{up}</up_axis></asset><!-- caf\xe9 -->
<library_geometries>{geometry("chair", CHAIR)}{geometry("other", other, "polylist")}</library_geometries>
{more}
<library_nodes><node id="part"><instance_geometry url="#other"/></node></library_nodes>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>""".encode()


def test_collada_gains_a_parent_and_nothing_else(tmp_path):
    path = saved(tmp_path / "a.dae", dae(up="Z_UP"))
    turned = rewrite(path)
    before, after = (
        np.vstack(
            [
                part.vertex
                for item in collada.Collada(str(file)).scene.objects("geometry")
                for part in item.primitives()
            ]
        )
        for file in (path, turned)
    )
    assert_same_points(read(path).bodies[0].vertices, before)
    assert np.allclose(after, apply(MOVE, before), atol=1e-5)
    start, _, rest = turned.read_bytes().partition(b'<node name="Upright">')
    assert start + rest.partition(b"</matrix>")[2].replace(
        b"</node></visual_scene>", b"</visual_scene>"
    ) == dae(up="Z_UP")


def test_three_js_shows_rigid_and_skinned_collada_turned(tmp_path):
    paths = [saved(tmp_path / "a.dae", dae()), saved(tmp_path / "b.dae", dae(SKINNED, CONTROLLER))]
    found = with_three(*paths, *(rewrite(path, each_object=path.stem == "b") for path in paths))
    for path, before, after in zip(paths, found, found[2:], strict=False):
        document = read(path)
        assert_same_points(document.bodies[0].vertices @ document.frame, before["position"])
        assert np.allclose(after["position"], apply(MOVE, before["position"]), atol=1e-4)


def test_collada_nodes_move_alone_and_textures_are_taken(tmp_path):
    images = "<library_images><image><init_from>file://oak%20wood.png</init_from></image></library_images>"
    path, texture = saved(tmp_path / "a.dae", dae(more=images)), saved(tmp_path / "oak wood.png", b"")
    before, after = (
        read(file, each_object=True) for file in (path, rewrite(path, {1: MOVE}, each_object=True))
    )
    assert list(before.companions.files) == [texture]
    assert [body.name for body in before.bodies] == ["One", "Two"]
    assert np.array_equal(after.bodies[0].vertices, before.bodies[0].vertices)
    assert np.allclose(
        after.bodies[1].vertices @ after.frame, apply(MOVE, before.bodies[1].vertices @ after.frame)
    )


LOOP = '<object id="1"><components><component objectid="1"/></components></object>'
REFUSED = [
    ("a.dae", b'<!DOCTYPE a [<!ENTITY b "c">]><COLLADA>&b;</COLLADA>', "declares entities"),
    ("a.dae", b"<a>" * 600, "nested more than 500"),
    ("a.dae", dae()[:-30], "cut short"),
    ("a.dae", dae().replace(b"0.43", b"0,43"), "decimal point"),
    ("a.dae", dae().replace(b'"#other"', b'"b.dae#other"'), 'another file, "b.dae"'),
    ("a.dae", dae('<node id="a"><instance_node url="#a"/></node>'), "form a loop"),
    ("a.3mf", package_3mf(model_3mf())[:-30], "cut short"),
    ("a.3mf", package_3mf(model_3mf(LOOP)), "form a loop"),
    ("a.3mf", package_3mf(model_3mf().replace(b'z="0.43"', b'z="0,43"')), "line 3 lacks the numbers x, y, z"),
    ("a.3mf", package_3mf(model_3mf(), zeros=bytes(2**21)), "unpacks to more than 1 MB"),
    ("a.3mf", package_3mf(model_3mf().replace(b'name="Pair"', b's:slicestackid="3"')), "already sliced"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[f"{row[0]} {row[2]}" for row in REFUSED])
def test_refusals_give_their_cause(tmp_path, name, content, cause):
    with pytest.raises(UprightError, match=cause):
        rewrite(saved(tmp_path / name, content), max_megabytes=1)


def test_the_number_of_elements_has_a_limit_that_vertices_do_not_count_for(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_tree, "MAX_XML_ELEMENTS", 20)
    assert len(read(saved(tmp_path / "a.3mf", package_3mf(model_3mf()))).bodies[0].triangles) == 216
    with pytest.raises(UprightError, match="more than 20 elements"):
        read(saved(tmp_path / "a.dae", dae()))


ROW = '<v x="1" y="2e0"/>'


@pytest.mark.parametrize(
    ("inside", "numbers"),
    [
        (ROW * 12_000, [1, 2] * 12_000),
        (f"{ROW}\r\n\t{ROW}<!-- {ROW * 3} -->{ROW}", [1, 2] * 3),
        (f"{ROW}<![CDATA[{ROW * 3}]]><?note {ROW * 3}?>", [1, 2]),
        (
            f"""{ROW * 2}<v y="4" x="3"/><p:v x='5' y="6" z="0"></p:v>{ROW * 2}""",
            [1, 2, 1, 2, 3, 4, 5, 6, 1, 2, 1, 2],
        ),
        (f"{ROW * 2}<other>{ROW * 3}</other>", [1, 2] * 2),
    ],
    ids=["long", "comment", "text", "dialects", "another parent"],
)
def test_rows_give_the_same_numbers_however_they_are_written(inside, numbers):
    root = xml_tree.parse_xml(f"<mesh>{inside}</mesh>".encode(), {"v": ("x", "y")})
    assert list(root.numbers) == numbers


def test_a_bad_number_among_plain_rows_is_named_by_its_line():
    lines = ["<mesh>", *[ROW] * 5, '<v x="1-" y="2"/>', ROW, "</mesh>"]
    with pytest.raises(UprightError, match="line 7 lacks the numbers x, y"):
        xml_tree.parse_xml("\n".join(lines).encode(), {"v": ("x", "y")})


@pytest.mark.parametrize("count", [0, 1, 100_000])
def test_a_long_list_of_numbers_is_read_whole(count):
    values = np.random.default_rng(0).normal(size=count)
    element = xml_tree.parse_xml(f"<p>\n{words(values).replace(' -', chr(10) + '-')} </p>".encode())
    assert np.array_equal(collada_meshes.numbers_of(element), values)
