"""Damaged files are either read and written, or refused with a message. Nothing else may happen."""

import json
import random
import re

import bpy
import pytest
from batch_helpers import MOVE, chair, read
from batch_scenes import add_chair, reset
from test_fbx_usd_blend import ascii_fbx
from test_obj_and_stl import OBJ
from test_ply import ply

from upright_addon import UprightError
from upright_addon.batch.formats.fbx_tree import read_tree
from upright_addon.batch.formats.gltf import Gltf
from upright_addon.batch.formats.json_edit import JsonEditor

ROUNDS = 400
WORDS = [
    b"-1",
    b"0",
    b"1e999",
    b"nan",
    b"4294967295",
    b"9" * 30,
    b"",
    b"\\\n",
    b"\n",
    b"{",
    b"}",
    b'"',
    b"#",
    b"/",
]
WORDS += [b"null", b"[]", b"{}", b"1.5", b'"x"']


def damaged(data, seed):
    chance = random.Random(seed)
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at, kind = chance.randrange(len(data) + 1), chance.randrange(6)
        if kind == 0:
            del data[at:]
        elif kind == 1:
            del data[at : at + chance.randint(1, 20)]
        elif kind == 2:
            data[at : at + 1] = chance.randbytes(1)
        elif kind == 3:
            data[at:at] = data[chance.randrange(at + 1) : at][:60]
        elif spans := [word.span() for word in re.finditer(rb"[-\w.]+", data)]:
            start, end = chance.choice(spans)
            data[start:end] = chance.choice(WORDS)
    return bytes(data)


SAMPLES = {
    "a.obj": OBJ.encode(),
    "each.obj": OBJ.encode(),
    "text.stl": chair().submesh([[0, 1]])[0].export(file_type="stl_ascii").encode(),
    "binary.stl": chair().submesh([[0, 1]])[0].export(file_type="stl"),
    "text.ply": ply("ascii"),
    "binary.ply": ply("binary_big_endian"),
    "a.glb": chair().export(file_type="glb"),
    "a.gltf": chair().scene().export(file_type="gltf", embed_buffers=True)["model.gltf"],
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_model_files(tmp_path, name):
    outcomes = set()
    for seed in range(ROUNDS // 8 if ".gl" in name else ROUNDS):
        (tmp_path / name).write_bytes(damaged(SAMPLES[name], seed))
        try:
            model = read(tmp_path / name, each_object=name == "each.obj")
            model.write({0: MOVE}, tmp_path / ("turned " + name))
        except UprightError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        if not isinstance(model, Gltf):
            assert all(part.triangles.max(initial=-1) < len(part.vertices) for part in model.parts), seed
        again = read(tmp_path / ("turned " + name), each_object=name == "each.obj")
        assert [len(part.triangles) for part in again.parts] == [len(part.triangles) for part in model.parts]
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("kind", ["binary", "ascii"])
def test_fbx_trees(tmp_path, kind):
    reset()
    add_chair("Chair")
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "a.fbx"))
    sample = (tmp_path / "a.fbx").read_bytes() if kind == "binary" else ascii_fbx().encode()
    outcomes = set()
    for seed in range(ROUNDS // 2):
        try:
            written = read_tree(damaged(sample, seed)).to_bytes()
        except UprightError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert read_tree(bytes(written)).to_bytes() == written, seed
    assert outcomes == {"read", "refused"}


def test_json_edits_match_edits_of_the_parsed_value():
    chance = random.Random(0)

    def value(depth):
        if depth and chance.random() < 0.7:
            items = [value(depth - 1) for _ in range(chance.randrange(4))]
            return items if chance.random() < 0.5 else dict(zip(('a"', "b,", "]"), items, strict=False))
        return chance.choice([None, -1.5e-7, "", "}: \\ \xe9", True])

    for _ in range(ROUNDS):
        document = {key: value(3) for key in chance.sample("wxyz", chance.randrange(4))}
        changes = {key: value(2) for key in chance.sample("wxyz", 2)}
        editor = JsonEditor(" " + json.dumps(document, indent=chance.choice([None, 1, "\t"])))
        editor.update(editor.root, changes)
        assert json.loads(editor.result()) == document | changes
