"""Importing this puts the build under test, found through PYTHONPATH, in the place of the wheel's extension."""

import importlib
import sys

sys.modules["scipy.ndimage._nd_image"] = importlib.import_module("_nd_image")
ndimage = importlib.import_module("scipy.ndimage")
