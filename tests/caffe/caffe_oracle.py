"""Runs nets on Caffe itself for caffe_harness.py, which names a folder on each line. Caffe needs Python 3.7."""

import sys

import caffe
import numpy as np

for line in sys.stdin:
    folder, runs, *outputs = line.rstrip("\n").split("\t")
    net = caffe.Net(f"{folder}/net.prototxt", caffe.TEST, weights=f"{folder}/net.caffemodel")
    for _ in range(int(runs)):
        for name, array in np.load(f"{folder}/inputs.npz").items():
            net.blobs[name].data[...] = array
        net.forward()
    np.savez(f"{folder}/outputs.npz", **{name: net.blobs[name].data for name in outputs})
    print("done", flush=True)
