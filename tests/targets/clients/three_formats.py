"""Runs the demo in each format with the installed package: three_formats.py DEMO_FOLDER. Prints the scores as JSON."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import tensorling
from tensorling.lite import Interpreter

demo = Path(sys.argv[1])
assert Path(tensorling.__file__).is_relative_to(sys.prefix), tensorling.__file__
scores = []
for files in (["fashion.tflite"], ["fashion.pb"], ["fashion_saved_model"], ["fashion.prototxt", "fashion.caffemodel"]):
    model = pickle.loads(pickle.dumps(tensorling.load(*(demo / name for name in files), threads=2)))
    batch = np.full((16, *model.inputs[0].shape[1:]), 0.5, "float32")
    scores.append(model.run({"picture": batch})["scores"][-1].tolist())

interpreter = Interpreter(demo / "fashion.tflite")
interpreter.allocate_tensors()
interpreter.tensor(interpreter.get_input_details()[0]["index"])().fill(0.5)
interpreter.invoke()
scores.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0].tolist())

try:
    tensorling.load(demo / "boot.png")
except tensorling.InvalidError as error:
    print(json.dumps({"version": tensorling.__version__, "scores": scores, "error": str(error)}))
