"""Quick checks of the package's metadata. Real installs are tried by .ci/check_installs.py."""

import ast
import inspect
import re
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from zstgan import _core

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def distribution_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def test_every_imported_package_is_a_declared_dependency():
    extras = [names for extra, names in PROJECT["optional-dependencies"].items() if extra != "dev"]
    declared = {distribution_name(name) for names in [PROJECT["dependencies"], *extras] for name in names}
    sources = [path for folder in ("zstgan", "cli", "export") for path in (ROOT / folder).rglob("*.py")]
    imported = {name for path in sources for name in imported_packages(path)}
    providers = packages_distributions()
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names - {"zstgan"}
        if declared.isdisjoint(map(distribution_name, providers.get(name, [name])))
    }
    assert "torch" in imported
    assert not undeclared


def test_every_dependency_has_a_lower_bound():
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    unbounded = {name for names in groups for name in names if not re.match(r"[\w.-]+[>~=]=", name)}
    assert unbounded == {"zstgan[heic,sam,train,ui,video]"}


def test_a_plain_install_has_no_gpl_codecs_and_no_fonts():
    names = set(map(distribution_name, PROJECT["dependencies"]))
    assert not [name for name in names if name in ("av", "pillow-heif") or "noto" in name]


def test_the_demo_installs_no_extra(tmp_path):
    steps = subprocess.check_output(["make", "--dry-run", "demo", f"VENV={tmp_path}"], cwd=ROOT, text=True)
    assert re.findall(r"pip install (.*)", steps) == ["--editable ."]


def test_command_runs_from_another_directory(tmp_path):
    command = [Path(sysconfig.get_path("scripts"), "zstgan-cli"), "--help"]
    assert "translate" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_stub_describes_the_extension():
    stub = ast.parse((ROOT / "zstgan" / "_core.pyi").read_text())
    described = {
        node.name: [argument.arg for argument in node.args.args + node.args.kwonlyargs]
        for node in stub.body
        if isinstance(node, ast.FunctionDef)
    }
    # pybind11 opens each docstring with the signature.
    built = {
        name: re.findall(r"(\w+): ", function.__doc__.splitlines()[0])
        for name, function in vars(_core).items()
        if inspect.isbuiltin(function) and not name.startswith("_")
    }
    assert described == built
    classes = {node.name for node in stub.body if isinstance(node, ast.ClassDef)}
    assert classes == {name for name, _ in inspect.getmembers(_core, inspect.isclass)}
