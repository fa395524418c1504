import bpy  # noqa: F401  (bmesh, gpu and mathutils exist only once it is loaded)
