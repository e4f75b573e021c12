"""Runs models on LiteRT, in a process of its own: it crashes on some forms that it does not support."""

import multiprocessing
import os

import ml_dtypes  # noqa: F401 (gives NumPy its bfloat16)
import numpy as np

KERNEL_SETS = {"reference": "BUILTIN_REF", "builtin": "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "xnnpack": "BUILTIN"}
TIMEOUT_SECONDS = 120


class Refused(Exception):
    pass


def _read(interpreter, details):
    if 0 in details["shape"]:
        return np.zeros(details["shape"], details["dtype"])
    return interpreter.get_tensor(details["index"])


def _run_main(interpreter, arrays, first):
    ports = list(zip(interpreter.get_input_details(), arrays, strict=True))
    resized = [(details, array) for details, array in ports if tuple(details["shape"]) != array.shape]
    for details, array in resized:
        interpreter.resize_tensor_input(details["index"], array.shape)
    if first or resized:
        interpreter.allocate_tensors()
    for details, array in ports:
        if array.size or array.dtype.kind in "OS":
            interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [_read(interpreter, details) for details in interpreter.get_output_details()]


def _run(data, kernel_set, calls):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    resolver = OpResolverType[KERNEL_SETS[kernel_set]]
    interpreter = Interpreter(model_content=data, num_threads=1, experimental_op_resolver_type=resolver)
    results, shapes = [], {}
    for signature, inputs in calls:
        if signature is None:
            results.append(_run_main(interpreter, inputs, not results))
            shapes = shapes or {t["index"]: t["shape"].tolist() for t in interpreter.get_tensor_details()}
        else:
            outputs = interpreter.get_signature_runner(signature)(**inputs)
            results.append([outputs[name] for name in sorted(outputs)])
    return results, shapes


def _serve(pipe):
    while True:
        try:
            request = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(_run(*request))
        except (RuntimeError, ValueError, TypeError) as error:
            pipe.send(Refused(str(error)))


_worker = None


def run(data, kernel_set, calls):
    """The outputs of each call, and the shape of each tensor of the main graph after the first."""
    global _worker
    if _worker is None:
        os.environ.pop("LD_PRELOAD", None)  # A sanitizer is for our library: LiteRT reads past the end of tensors.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        _worker = context.Process(target=_serve, args=(theirs,), daemon=True), ours
        _worker[0].start()
        theirs.close()
    process, pipe = _worker
    try:
        pipe.send((data, kernel_set, calls))
        if not pipe.poll(TIMEOUT_SECONDS):
            raise EOFError
        reply = pipe.recv()
    except (EOFError, ConnectionError):
        process.kill()
        process.join()
        _worker = None
        raise Refused("it crashed or hung") from None
    if isinstance(reply, Refused):
        raise reply
    return reply
