"""Runs ordinary Python classes and functions as machine code, with equal results.

`run(function, *arguments)` packs each `@compilable` argument into a named tuple of its annotated
fields, on which numba can call the class's methods. If any argument is of another class, the
same function runs in the interpreter. No other module knows of numba.
"""

import functools
import hashlib
import inspect
import operator
import os
import pickle
import threading
from collections import namedtuple
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import cgutils, event, types
from numba.extending import (
    intrinsic,
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
)

from valuelab import status

T = TypeVar("T")
Callback = Callable[[int], float]

_OPTIONS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_SOURCES = ["*.py", "problems/*.py", "approximators/*.py", "learners/*.py"]
_CASTS = {int: int, float: float, bool: bool, Callback: id}  # by a field's annotation
_lock = threading.Lock()
_programs: dict[tuple, Any] = {}


def jitable(function: T) -> T:
    """Let compiled code call this ordinary function."""
    return register_jitable(**_OPTIONS)(function)


def compilable(cls: type[T]) -> type[T]:
    """Let compiled code call this ordinary class's methods, on its annotated fields.

    A subclass that overrides none of the methods is compiled as the class itself.
    """
    fields = inspect.get_annotations(cls)
    packed = namedtuple(cls.__name__, list(fields), module=cls.__module__)  # type: ignore[misc]
    kind = type(cls.__name__, (types.NamedTuple,), {"__module__": cls.__module__})
    for name, made in {"_Packed": packed, "_Kind": kind}.items():
        made.__qualname__ = f"{cls.__qualname__}.{name}"  # the disk cache finds them by name
        setattr(cls, name, made)
    register_model(kind)(models.TupleModel)
    typeof_impl.register(packed)(lambda parts, c: kind([typeof_impl(p, c) for p in parts], packed))
    methods = {n: m for n, m in inspect.getmembers(cls, inspect.isfunction) if n[:2] != "__"}
    for name, method in methods.items():
        select = functools.wraps(method)(lambda *_, _method=method, **__: _method)
        overload_method(kind, name, strict=False, jit_options=_OPTIONS)(select)
    casts = [(name, _CASTS.get(annotation)) for name, annotation in fields.items()]
    methods_of = operator.attrgetter("_Packed", *methods)
    layout = casts, methods.keys(), methods_of, methods_of(cls)
    cls._compiled_as = layout  # type: ignore[attr-defined]
    return cls


def apart(scratch: T) -> T:
    """Copy an array, or a tuple of them, to where it shares no cache line with another.

    Small arrays lie side by side in memory. If two threads keep writing to neighbours, their cores
    fight over the line, and two are slower than one.
    """
    if isinstance(scratch, tuple):
        return tuple(map(apart, scratch))  # type: ignore[return-value]
    if not isinstance(scratch, np.ndarray) or scratch.nbytes > 4096:
        return scratch
    margin = 128 // scratch.itemsize + 1
    middle = np.empty(scratch.size + 2 * margin, scratch.dtype)[margin:-margin]
    middle[:] = scratch.ravel()
    return middle.reshape(scratch.shape)  # type: ignore[return-value]


def call_python(callback: Callback, number: int) -> float:
    """Call a field annotated `Callback`. It runs in the interpreter, and may raise."""
    return callback(number)


@overload(call_python, strict=False, jit_options=_OPTIONS)
def _call_python(callback: Any, number: Any) -> Callable:
    return lambda callback, number: _call_address(callback, number)


@intrinsic
def _call_address(_: Any, address: Any, number: Any) -> tuple:
    # numba's own `objmode` does this too, but compiles again in every process that loads it.
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        boxed = python.long_from_longlong(arguments[1])
        answer = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), [boxed])
        python.decref(boxed)
        with builder.if_then(cgutils.is_null(builder, answer), likely=False):
            python.gil_release(gil)
            context.call_conv.return_exc(builder)
        unboxed = python.float_as_double(answer)
        python.decref(answer)
        python.gil_release(gil)
        return unboxed

    return types.float64(types.intp, types.int64), generate


@intrinsic
def _borrow(_: Any, arguments: Any) -> tuple:
    # The caller keeps its arrays alive, so counting references to them at each step is waste.
    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            return context.make_tuple(builder, kind, [strip(context, builder, *p) for p in parts])
        if isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            fields = context.make_helper(builder, kind, value)
            fields.meminfo = cgutils.get_null_value(fields.meminfo.type)
            return fields._getvalue()
        return value

    return arguments(arguments), lambda c, b, _, values: strip(c, b, arguments, values[0])


def _pack(thing: Any, outline: list, callbacks: list[Callback]) -> Any:
    """Return `thing` as numba takes it, or raise NotImplementedError for a user's class.

    `outline` gains all that tells numba's types apart, in a fraction of the time that numba takes.
    """
    kind = type(thing)
    if hasattr(kind, "_compiled_as"):
        fields, methods, methods_of, ours = kind._compiled_as
        if methods_of(kind) != ours or not methods.isdisjoint(vars(thing)):
            raise NotImplementedError
        outline.append(kind._Packed)
        parts = []
        for name, cast in fields:
            part = getattr(thing, name)
            if cast is None:
                part = _pack(part, outline, callbacks)
            elif cast is id:
                callbacks.append(part)
                part = id(part)
            else:
                part = cast(part)
            parts.append(part)
        return tuple.__new__(kind._Packed, parts)
    if isinstance(thing, np.ndarray):
        outline.append((thing.dtype, thing.ndim, thing.flags.num & ~4))  # 4: who owns the data
    elif isinstance(thing, tuple):
        outline.append(len(thing))
        return tuple([_pack(part, outline, callbacks) for part in thing])
    elif isinstance(thing, np.generic):
        outline.append((thing.dtype,))
    elif isinstance(thing, (int, float, np.random.Generator)):
        outline.append(kind)
    else:
        raise NotImplementedError
    return thing


def is_compilable(*things: object, callbacks: bool = True) -> bool:
    """Tell whether `run` would compile a call with these arguments, allowing `callbacks` or not."""
    found: list[Callback] = []
    try:
        _pack(things, [], found)
    except NotImplementedError:
        return False
    return callbacks or not found


def run(function: Callable[..., T], *arguments: object, keep_gil: bool = False) -> T:
    """Call a `@jitable` function: compiled if its arguments allow that, else as it stands."""
    if numba.config.DISABLE_JIT:
        return function(*arguments)
    outline: list = [function, keep_gil]
    callbacks: list[Callback] = []  # keeps them alive while machine code holds their addresses
    try:
        packed = _pack(arguments, outline, callbacks)
    except NotImplementedError:
        return function(*arguments)
    if (key := tuple(outline)) not in _programs:
        _wait_for_compiler(key, function, keep_gil, packed)
    return _programs[key].entry_point(packed)


def cache_folder() -> Path:
    """Return where the machine code of this version of the library is kept."""
    root = os.environ.get("VALUELAB_CACHE") or platformdirs.user_cache_dir("valuelab")
    return Path(root, _DIGEST)


def _source_digest() -> str:
    files = sorted(f for name in _COMPILED_SOURCES for f in Path(__file__).parent.glob(name))
    return hashlib.sha256(b"".join(f.read_bytes() for f in files)).hexdigest()[:16]


_DIGEST = _source_digest()  # at import: an upgrade may change the files under a running kernel


def _wait_for_compiler(key: tuple, function: Callable, keep_gil: bool, packed: tuple) -> None:
    # numba swallows an interrupt that strikes inside LLVM. On a thread of its own it meets none,
    # and after one it still finishes, so that the next call finds the machine code ready.
    compiles = event.RecordingListener()  # stays empty if the disk cache has the program
    sources = [function, *(part for part in key if hasattr(part, "_fields"))]
    ours = all(s.__module__.startswith("valuelab.") for s in sources)  # the digest covers no other

    def provide() -> None:
        with _lock, event.install_listener("numba:compile", compiles):
            if key not in _programs:
                _programs[key] = _compile(function, keep_gil, packed, cache=ours)

    with status.working("Compiling (only the first time)", delay=0) as report:
        status.interruptibly(provide, lambda: report(0.0) if compiles.buffer else None)


def _compile(function: Callable, keep_gil: bool, packed: tuple, cache: bool) -> Any:
    def program(arguments: tuple) -> Any:
        return function(*_borrow(arguments))

    # numba's cache overlooks edits to other files and the bounds-check switch, and two processes
    # can muddle a file that they share. So each program's name, and file, stands for all of it.
    signature = (numba.typeof(packed),)
    facts = (function.__module__, signature, keep_gil, numba.config.BOUNDSCHECK, _DIGEST)
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    program.__qualname__ = f"{function.__name__}_{digest}"
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        dispatcher = numba.njit(program, cache=cache, nogil=not keep_gil, no_cfunc_wrapper=True)
    finally:
        numba.config.CACHE_DIR = theirs
    try:
        dispatcher.compile(signature)
    except (EOFError, pickle.UnpicklingError):  # a crash left a damaged file
        dispatcher.recompile()  # forgets it
    except OSError:  # the disk is full, and the machine code is only in memory
        pass
    dispatcher.entry_point = dispatcher.compile(signature)
    return dispatcher
