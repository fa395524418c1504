"""The method of Fu, Cohen-Or, Dror and Sheffer, Upright Orientation of Man-Made Objects (2008)."""
