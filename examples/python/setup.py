from setuptools import Extension, setup

setup(name="series", version="1", ext_modules=[Extension("series", ["series.c"])])
