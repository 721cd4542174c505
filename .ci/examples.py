"""Run the Python examples of the README and the docs, and the notebooks.

`--store` also writes the notebooks back with their new outputs. Paths narrow the run.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).resolve().parents[1]


def run_page(path, folder):
    """Run a page's `python` blocks in order, as one script, beside the example specs."""
    blocks = re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    (folder / "models").symlink_to(ROOT / "models")
    (folder / "example.py").write_text("\n".join(blocks), "utf-8")
    environment = os.environ | {"MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)


def run_notebook(path, folder):
    notebook = nbformat.read(path, as_version=4)
    options = {"resources": {"metadata": {"path": folder}}, "record_timing": False}
    nbclient.NotebookClient(notebook, timeout=900, **options).execute()
    if "--store" in sys.argv:
        nbformat.write(notebook, path)


def run(path):
    with tempfile.TemporaryDirectory() as folder:
        try:
            (run_page if path.suffix == ".md" else run_notebook)(path, Path(folder))
        except (RuntimeError, nbclient.exceptions.CellExecutionError) as error:
            print(f"FAILED {path.name}\n{error}", flush=True)
            return False
    print(f"ok {path.name}", flush=True)
    return True


if __name__ == "__main__":
    paths = [Path(each).resolve() for each in sys.argv[1:] if each != "--store"] or [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/*.md")),
        *sorted(ROOT.glob("notebooks/*.ipynb")),
    ]
    with ThreadPoolExecutor(2) as pool:
        sys.exit(not all(list(pool.map(run, paths))))
