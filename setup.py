"""Builds the extensions with CMake. The package's metadata is in pyproject.toml."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class CMakeBuild(build_ext):
    def build_extensions(self) -> None:
        source = Path(__file__).resolve().parent
        prefix = Path(self.get_ext_fullpath("zstgan._core")).resolve().parents[1]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        options = ["-GNinja", "-DZSTGAN_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
        options.append(f"-DZSTGAN_CUDA_KERNELS={os.environ.get('ZSTGAN_CUDA_KERNELS', 'ON')}")
        Path(self.get_ext_fullpath("zstgan._cuda")).unlink(missing_ok=True)  # Left by an earlier build.
        # A kept CMake cache would point into the build environment that pip has since deleted.
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", source, "-B", build, *options], check=True)
            subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)
            install = ["cmake", "--install", build, "--component", "python", "--prefix", prefix, "--strip"]
            subprocess.run(install, check=True)


extensions = [Extension("zstgan._core", sources=[]), Extension("zstgan._cuda", sources=[], optional=True)]
setup(ext_modules=extensions, cmdclass={"build_ext": CMakeBuild})
