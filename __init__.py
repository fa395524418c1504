# Blender loads the folder that holds the manifest as the add-on.
from .upright_addon import register, unregister  # noqa: F401
