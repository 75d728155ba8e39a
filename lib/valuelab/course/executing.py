"""Running a notebook strictly, and keeping only the outputs that mean something in a file."""

import asyncio
import contextlib
import copy
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from valuelab.course.files import describe
from valuelab.lessons import CourseError

CELL_SECONDS = 900
PATIENCE = 900  # seconds for a start, or for late output, which nbclient would drop after 4
SOCKET_PATH = 90  # bytes for the folder; macOS allows 103 with the name
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


@contextlib.contextmanager
def fresh_kernel(
    notebook: NotebookNode, *arguments: str, **options: object
) -> Iterator[NotebookClient]:
    """A client whose `execute_cell` runs on this very Python, in an empty folder.

    The user's own kernels and IPython settings play no part. `arguments` go to the kernel, and
    `options` to nbclient, whose own `execute` would take Ctrl-C for a dead kernel.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        manager = AsyncKernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(scratch, "k.json")),
            transport=_transport(scratch),
        )
        client = NotebookClient(
            notebook,
            km=manager,
            extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False", *arguments],
            startup_timeout=PATIENCE,
            iopub_timeout=PATIENCE,
            raise_on_iopub_timeout=True,
            skip_cells_with_tag="",
            record_timing=False,
            store_widget_state=False,
            **options,
        )
        launch = {"cwd": scratch, "env": os.environ | {"IPYTHONDIR": scratch}, "stdout": DEVNULL}
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(client.setup_kernel(**launch, cleanup_kc=True))
            except RuntimeError as error:
                raise CourseError(f"The kernel did not start: {error}.") from error
            try:
                yield client
            except KeyboardInterrupt:  # stop at once, with no list of the tasks that were cut short
                client.shutdown_kernel = "immediate"
                asyncio.get_event_loop().set_exception_handler(lambda loop, context: None)
                raise


def _transport(folder: str) -> str:
    """Sockets in the folder if it can hold them: kernels that start together race for ports."""
    return "ipc" if sys.platform != "win32" and len(os.fsencode(folder)) < SOCKET_PATH else "tcp"


def execute(notebook: NotebookNode) -> NotebookNode:
    """A copy with outputs. An error, or anything on stderr, raises and names the cell."""
    result = copy.deepcopy(notebook)
    with fresh_kernel(result, timeout=CELL_SECONDS, on_cell_executed=_refuse_complaints) as client:
        for index, cell in enumerate(result.cells):
            try:
                client.execute_cell(cell, index)
            except (CourseError, CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                why = COLOUR_CODE.sub("", str(error)).strip()
                raise CourseError(f"{describe(result.cells, index)} failed: {why}") from error
    for cell in result.cells:  # only now, since a later cell may update an earlier one's output
        if cell.cell_type == "code":
            cell.outputs = _lasting(cell.outputs)
    return result


def _refuse_complaints(cell: NotebookNode, **_: object) -> None:
    for output in cell.outputs:
        if output.output_type == "error":
            raise CourseError("\n".join([f"{output.ename}: {output.evalue}", *output.traceback]))
        if output.get("name") == "stderr":
            raise CourseError(f"it wrote to stderr: {output.text}")


def _lasting(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Drop what needs a live kernel, and join printed text, which arrives in uneven pieces."""
    kept: list[NotebookNode] = []
    for output in outputs:
        if output.output_type != "stream":
            output.data.pop(WIDGET_VIEW, None)
            if output.data:
                kept.append(output)
        elif kept and kept[-1].output_type == "stream":
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept
