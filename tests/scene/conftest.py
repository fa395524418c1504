import bpy
import pytest

import upright_addon


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)
    upright_addon.register()
    yield
    upright_addon.unregister()


@pytest.fixture
def analyses(monkeypatch):
    """The vertex count of each real analysis that the operators start."""
    from upright_addon.scene import analyses

    counts = []

    def counting(vertices, *args, **kwargs):
        counts.append(len(vertices))
        return upright_addon.find_upright(vertices, *args, **kwargs)

    monkeypatch.setattr(analyses, "find_upright", counting)
    return counts
