"""Opens the networks that `spl train` saves, as torchvision's models. It needs torchvision and safetensors.

trained = selfpaced.models.load("run/model.safetensors")
logits = trained.model(trained.transform(PIL.Image.open("cat.jpg"))[None])
print(trained.classes[logits.argmax()])
"""

import json
import os
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from safetensors import safe_open
from torch import Tensor, nn
from torchvision import models, ops
from torchvision import transforms as steps
from torchvision.models import detection
from torchvision.models.detection import faster_rcnn, mask_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN, resnet_fpn_backbone
from torchvision.models.resnet import BasicBlock

__all__ = ["Trained", "classifier", "detector", "load"]

Norm = Callable[[int], nn.Module]


@dataclass(frozen=True)
class Trained:
    """A network in evaluation mode, with what it takes and gives."""

    model: nn.Module
    classes: list[str]
    """The name of each logit. A detector's label k is classes[k - 1], as 0 is the background."""
    transform: Callable[[object], Tensor]
    """Turns a PIL image into the model's input."""


def load(path: str | os.PathLike[str]) -> Trained:
    """Opens a run's model.safetensors or best.safetensors."""
    with safe_open(os.fspath(path), "pt") as file:
        about, names = file.metadata() or {}, file.keys()
        state = {name: file.get_tensor(name) for name in names}
    if "classes" not in about:
        raise ValueError(f"{path} does not name its classes: have spl train --resume write it anew")
    if not about["backbone"]:
        raise ValueError(f"{path} is a network of your own, whose layers only its Go program knows")
    classes, mean, std = (json.loads(about[key]) for key in ("classes", "mean", "std"))
    batch_norm = any(name.endswith(".running_mean") for name in state)
    group_norm = partial(nn.GroupNorm, 32)
    if about["model"] == "resnet":
        model = classifier(about["backbone"], len(classes), nn.BatchNorm2d if batch_norm else group_norm)
        size = int(about["height"]), int(about["width"])
        transform = [steps.Resize(size), steps.ToTensor(), steps.Normalize(mean, std)]
    else:
        sizes = {key: int(about[key]) for key in ("min_size", "max_size")}
        norm = ops.FrozenBatchNorm2d if batch_norm else group_norm
        masks = about["model"] == "mask-rcnn"
        model = detector(about["backbone"], len(classes), masks, norm, image_mean=mean, image_std=std, **sizes)
        transform = [steps.ToTensor()]  # a detector resizes and standardizes for itself
    model.load_state_dict(state, strict=True)
    return Trained(model.eval(), classes, steps.Compose([lambda image: image.convert("RGB"), *transform]))


def classifier(backbone: str, classes: int, norm: Norm = nn.BatchNorm2d) -> nn.Module:
    """Returns an untrained classifier. The backbone "tiny" always has group norm."""
    if backbone != "tiny":
        network: nn.Module = models.get_model(backbone, num_classes=classes, norm_layer=norm)
        return network
    layers = _tiny()
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(128, classes))
    return nn.Sequential(layers)


def detector(
    backbone: str, classes: int, masks: bool, norm: Norm = ops.FrozenBatchNorm2d, **options: object
) -> nn.Module:
    """Returns an untrained Faster or Mask R-CNN. The options are torchvision's."""
    if backbone == "tiny":
        body = BackboneWithFPN(nn.Sequential(_tiny()), dict(zip("abc", "012", strict=True)), [32, 64, 128], 32)
        options = _tiny_heads(classes + 1, masks) | options
    else:
        body = resnet_fpn_backbone(backbone_name=backbone, weights=None, norm_layer=norm, trainable_layers=3)
        options["num_classes"] = classes + 1
    network: nn.Module = (detection.MaskRCNN if masks else detection.FasterRCNN)(body, **options)
    return network


def _tiny() -> OrderedDict[str, nn.Module]:
    norm = partial(nn.GroupNorm, 8)
    stem = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1, bias=False), norm(16), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    layers: OrderedDict[str, nn.Module] = OrderedDict(stem=stem)
    for name, width in zip("abc", (32, 64, 128), strict=True):
        shortcut = nn.Sequential(nn.Conv2d(width // 2, width, 1, 2, bias=False), norm(width))
        layers[name] = BasicBlock(width // 2, width, 2, shortcut, norm_layer=norm)
    return layers


def _tiny_heads(outputs: int, masks: bool) -> dict[str, object]:
    levels = ["0", "1", "2"]
    options: dict[str, object] = {
        "rpn_anchor_generator": AnchorGenerator([[24 << i] for i in range(4)], [[0.5, 1, 2]] * 4),
        "rpn_pre_nms_top_n_train": 300,
        "rpn_post_nms_top_n_train": 300,
        "rpn_pre_nms_top_n_test": 300,
        "rpn_post_nms_top_n_test": 150,
        "box_batch_size_per_image": 64,
        "box_roi_pool": ops.MultiScaleRoIAlign(levels, 7, 2),
        "box_head": faster_rcnn.TwoMLPHead(32 * 7 * 7, 256),
        "box_predictor": faster_rcnn.FastRCNNPredictor(256, outputs),
    }
    if masks:
        options["mask_roi_pool"] = ops.MultiScaleRoIAlign(levels, 14, 2)
        options["mask_head"] = mask_rcnn.MaskRCNNHeads(32, [32, 32], 1)
        options["mask_predictor"] = mask_rcnn.MaskRCNNPredictor(32, 32, outputs)
    return options
