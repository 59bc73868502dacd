"""Times torchvision's training step for BenchmarkDetector."""

import os
import random
from collections import OrderedDict
from contextlib import redirect_stdout

import torch
from harness import RATE, folder, job, layout, prepare, train
from pycocotools.coco import COCO
from torch import nn
from torchvision.io import decode_image
from torchvision.models import resnet
from torchvision.models.detection import FasterRCNN, MaskRCNN, faster_rcnn, mask_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN, resnet_fpn_backbone
from torchvision.ops import MultiScaleRoIAlign, box_convert


def tiny_parts(classes, masks):
    def norm(channels):
        return nn.GroupNorm(8, channels)

    stem = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1, bias=False), norm(16), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1))
    layers, widths, levels = OrderedDict(stem=stem), [32, 64, 128], {"a": "0", "b": "1", "c": "2"}
    for name, width in zip(levels, widths):
        shortcut = nn.Sequential(resnet.conv1x1(width // 2, width, 2), norm(width))
        layers[name] = resnet.BasicBlock(width // 2, width, 2, shortcut, norm_layer=norm)
    parts = {
        "backbone": BackboneWithFPN(nn.Sequential(layers), levels, widths, 32),
        "rpn_anchor_generator": AnchorGenerator([(24 << i,) for i in range(4)], [(0.5, 1.0, 2.0)] * 4),
        "rpn_pre_nms_top_n_train": 300,
        "rpn_post_nms_top_n_train": 300,
        "box_batch_size_per_image": 64,
        "box_roi_pool": MultiScaleRoIAlign(list(levels.values()), 7, 2),
        "box_head": faster_rcnn.TwoMLPHead(32 * 7 * 7, 256),
        "box_predictor": faster_rcnn.FastRCNNPredictor(256, classes),
    }
    if masks:
        parts["mask_roi_pool"] = MultiScaleRoIAlign(list(levels.values()), 14, 2)
        parts["mask_head"] = mask_rcnn.MaskRCNNHeads(32, [32, 32], 1)
        parts["mask_predictor"] = mask_rcnn.MaskRCNNPredictor(32, 32, classes)
    return parts


def resnet50_parts(classes):
    """As for fine-tuning: frozen norms, and a frozen stem and first stage."""
    backbone = resnet_fpn_backbone(backbone_name="resnet50", weights=None, trainable_layers=3)
    for module in backbone.modules():
        if isinstance(module, resnet.Bottleneck):
            module.bn3.weight.fill_(0.25)  # without real statistics, each block would double the variance
    return {"backbone": backbone, "num_classes": classes}


def read_examples(folder, masks):
    with redirect_stdout(None):
        truth = COCO(os.path.join(folder, "truth.json"))
    examples = []
    for number, image in truth.imgs.items():
        objects = truth.imgToAnns[number]
        target = {
            "boxes": box_convert(torch.tensor([o["bbox"] for o in objects], dtype=torch.float32), "xywh", "xyxy"),
            "labels": torch.tensor([o["category_id"] for o in objects]),
        }
        if masks:
            target["masks"] = torch.stack([torch.from_numpy(truth.annToMask(o)) for o in objects])
        examples.append((decode_image(os.path.join(folder, image["file_name"]), "RGB") / 255, target))
    return examples


def main() -> None:
    random.seed(1)
    tiny, classes = job["Backbone"] == "tiny", job["Classes"] + 1
    parts = tiny_parts(classes, job["Masks"]) if tiny else resnet50_parts(classes)
    model = prepare((MaskRCNN if job["Masks"] else FasterRCNN)(min_size=job["Height"], max_size=job["Width"], **parts))
    model.backbone.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous(memory_format=layout))

    learned = [p for p in model.parameters() if p.requires_grad]
    if tiny:
        optimizer = torch.optim.AdamW(learned, RATE, weight_decay=0.01, fused=True)
    else:
        optimizer = torch.optim.SGD(learned, RATE, momentum=0.9, weight_decay=1e-4, fused=True)
    examples = read_examples(folder, job["Masks"])
    train(optimizer, lambda: sum(model(*zip(*random.sample(examples, job["Batch"]))).values()), clip=10)


main()
