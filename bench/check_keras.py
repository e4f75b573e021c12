"""Exports one network of each keras.applications family as a SavedModel, and compares our result with TensorFlow's.

The exports stay in FOLDER, so that a second check takes seconds.
"""

import argparse
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "tools")]

import numpy as np  # noqa: E402
import tensorling_ctypes as tl  # noqa: E402

TOLERANCE = 2e-4
NETWORKS = {
    "ConvNeXtTiny": 224,
    "DenseNet121": 224,
    "EfficientNetB0": 224,
    "EfficientNetV2B0": 224,
    "InceptionResNetV2": 299,
    "InceptionV3": 299,
    "MobileNet": 224,
    "MobileNetV2": 224,
    "MobileNetV3Small": 224,
    "NASNetMobile": 224,
    "ResNet50": 224,
    "ResNet50V2": 224,
    "VGG16": 224,
    "Xception": 299,
}


def export(application: str, folder: Path) -> None:
    import keras
    from make_models import build

    side = NETWORKS[application]
    model = build(application, side)
    model.export(str(folder), verbose=False)
    x = np.random.default_rng(0).random((2, side, side, 3), dtype="float32")
    np.savez(folder / "expected.npz", x=x, y=model(x).numpy())
    keras.backend.clear_session()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    arguments = parser.parse_args()
    errors = []
    for application in arguments.networks:
        folder = arguments.folder / application
        if not (folder / "expected.npz").exists():
            export(application, folder)
        expected = np.load(folder / "expected.npz")
        (y,) = tl.Session(tl.Model(folder)).run([expected["x"]])
        errors.append(np.linalg.norm(y - expected["y"]) / np.linalg.norm(expected["y"]))
        print(f"{application:20} relative error {errors[-1]:.1e}", flush=True)
    sys.exit(not all(error <= TOLERANCE for error in errors))


if __name__ == "__main__":
    main()
