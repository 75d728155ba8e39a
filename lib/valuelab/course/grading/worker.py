"""The process that drives a kernel through nbclient. In grading, both live in the sandbox.

It reads a job as JSON. It prints a line once it is ready, and then one for each task. The runner
trusts none of them, and keeps the time.
"""

import json
import os
import sys

from nbformat.v4 import new_code_cell, new_notebook

from valuelab.course.executing import fresh_kernel
from valuelab.course.grading import MIME
from valuelab.course.processes import end_with

OPTIONS = ["--IPKernelApp.capture_fd_output=False"]  # what C code prints is dropped too


def main() -> None:
    job = json.load(sys.stdin)
    end_with(os.getppid())
    if sys.platform == "linux":
        import resource

        for name, limit in job["limits"].items():
            resource.setrlimit(getattr(resource, name), (limit, limit))
    ids = [task["id"] for task in job["tasks"]]
    sources = [f"from valuelab.course.grading import kernel; kernel.prepare({ids!r})"]
    sources += [f"kernel.examine({task!r})" for task in job["tasks"]]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    with fresh_kernel(notebook, *OPTIONS, shutdown_kernel="immediate") as client:
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index, store_history=False)
            reports = [out.data[MIME] for out in cell.outputs if MIME in out.get("data", {})]
            print(reports[-1] if reports else "{}", flush=True)


if __name__ == "__main__":
    main()
