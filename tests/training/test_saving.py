"""A save that is cut short, at each of its files, and two runs that want one folder."""

import io
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import threading

import pytest

from zstgan import Translator, ZstganError
from zstgan.io.images import read_image
from zstgan.reporting import Reporter
from zstgan.training import train
from zstgan.training.outputs.curves import Curves

FILES_OF_A_SAVE = ["checkpoint", "weights", "styles", "graph", "manifest", "sheet"]


def run(drawn, tiny, folder, steps, **options):
    return train(
        drawn, folder, recipe=tiny["paper"], steps=steps, descriptions="none", device="cpu", **options
    )


def exit_code_of(work, *arguments):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["pytest", "torch._dynamo", "zstgan.training"])
    process = processes.Process(target=work, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def meet_with(mishap, file, drawn, tiny, folder):
    """Runs in a process of its own. A kill comes with the file written; a full disk, part of the way in."""
    event, count = "os.rename" if mishap == "kill" else "open", 0

    def watch(name, arguments):
        nonlocal count
        is_ours = name == event and str(arguments[0]).startswith(str(folder))
        if is_ours and str(arguments[0]).endswith(".partial") and arguments[1] != "r":
            count += 1
            if count == FILES_OF_A_SAVE.index(file) + 1:
                if mishap == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    sys.addaudithook(watch)
    with pytest.raises(ZstganError, match=r"Could not (save|write)"):
        run(drawn, tiny, folder, 10)


@pytest.fixture(scope="module")
def earlier(drawn, tiny, tmp_path_factory):
    return run(drawn, tiny, tmp_path_factory.mktemp("earlier"), 5)


@pytest.fixture(scope="module")
def later(earlier, drawn, tiny, tmp_path_factory):
    return run(drawn, tiny, shutil.copytree(earlier.path, tmp_path_factory.mktemp("later") / "run"), 10)


@pytest.mark.parametrize("file", FILES_OF_A_SAVE)
@pytest.mark.parametrize("mishap", ["kill", "full disk"])
def test_the_last_model_stays_whole_and_the_run_resumes(mishap, file, earlier, later, drawn, tiny, tmp_path):
    folder = shutil.copytree(earlier.path, tmp_path / "run")
    assert exit_code_of(meet_with, mishap, file, drawn, tiny, folder) == (
        -signal.SIGKILL if mishap == "kill" else 0
    )
    assert bool(list(folder.rglob("*.partial"))) == (mishap == "kill")

    model = Translator.load(folder).model
    assert model.manifest.files == (later if file == "sheet" else earlier).manifest.files
    assert model.class_styles
    assert all(read_image(sheet).width for sheet in folder.glob("samples/*.jpg"))

    # Longer, so that the resumed run does not happen to write the names that the mishap left.
    resumed = run(drawn, tiny, folder, 15)
    assert resumed.manifest.provenance.steps == 15
    assert not list(folder.rglob("*.partial"))
    assert len(list(folder.glob("*.safetensors"))) == 2


def test_a_busy_folder_is_refused_until_its_run_ends(drawn, tiny, tmp_path):
    refusals = []

    class Rival(Reporter):
        def progress(self, task, fraction, **_):
            if task.startswith("Stage 2") and not refusals:
                with pytest.raises(ZstganError, match="Another run is training into") as refusal:
                    run(drawn, tiny, tmp_path, 5)
                refusals.append(refusal)

    run(drawn, tiny, tmp_path, 5, reporter=Rival())
    assert refusals
    assert run(drawn, tiny, tmp_path, 6).manifest.provenance.steps == 6


def fill_the_disk_with_curves(folder):
    sys.stderr = io.StringIO()
    curves = Curves(folder)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    with pytest.raises(OSError, match="too large"):
        for step in range(1000):
            curves.add_scalars({"loss": 1.0}, step)
    curves.close()
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(10)
    assert not sys.stderr.getvalue()


def test_curves_tell_the_caller_of_a_full_disk_and_print_no_traceback(tmp_path):
    assert exit_code_of(fill_the_disk_with_curves, tmp_path) == 0
