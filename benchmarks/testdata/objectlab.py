"""Prints cleanlab's label quality of each image, given COCO annotations and results."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from cleanlab.object_detection.rank import get_label_quality_scores


def corners(box: list[float]) -> list[float]:
    x, y, width, height = box
    return [x, y, x + width, y + height]


truth, results = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
classes = [category["id"] for category in truth["categories"]]
annotated, detected = defaultdict(list), defaultdict(list)
for a in truth["annotations"]:
    annotated[a["image_id"]].append(a)
for d in results:
    detected[d["image_id"], d["category_id"]].append([*corners(d["bbox"]), d["score"]])

labels, predictions = [], []
for image in truth["images"]:
    objects = annotated[image["id"]]
    labels.append({
        "bboxes": np.array([corners(a["bbox"]) for a in objects]).reshape(-1, 4),
        "labels": np.array([classes.index(a["category_id"]) for a in objects], dtype=int),
    })
    by_class = np.empty(len(classes), dtype=object)
    for k, category in enumerate(classes):
        by_class[k] = np.array(detected[image["id"], category]).reshape(-1, 5)
    predictions.append(by_class)
print(json.dumps(get_label_quality_scores(labels, predictions, verbose=False).tolist()))
