"""Builds the extension with CMake. The package's metadata is in pyproject.toml."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class CMakeBuild(build_ext):
    def build_extension(self, extension: Extension) -> None:
        source = Path(__file__).resolve().parent
        prefix = Path(self.get_ext_fullpath(extension.name)).resolve().parents[1]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        options = ["-GNinja", "-DZSTGAN_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
        # A kept CMake cache would point into the build environment that pip has since deleted.
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", source, "-B", build, *options], check=True)
            subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)
            subprocess.run(
                ["cmake", "--install", build, "--component", "python", "--prefix", prefix], check=True
            )


setup(ext_modules=[Extension("zstgan._core", sources=[])], cmdclass={"build_ext": CMakeBuild})
