"""Say what torchvision's detector makes of some images.

usage: detector.py WEIGHTS QUESTION ANSWER BACKBONE CLASSES MASKS MIN_SIZE MAX_SIZE LIMIT

The question holds, for image i, "i/image" (3, H, W), "i/boxes", "i/labels" and
"i/masks", and for the batch the keys to sample by. The answer's
"state/" has the weights that it was computed with.
"""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from untie import Untie

sys.path.insert(0, str(Path(__file__).parents[3] / "python" / "src"))
from selfpaced.models import detector


def build(backbone, classes, masks, min_size, max_size, limit):
    return detector(backbone, classes, masks, min_size=min_size, max_size=max_size, box_detections_per_img=limit)


def by_keys(sampler, keys):
    """Return a sampler with the same quotas that takes the highest keys."""

    def highest(key, allowed, count):
        order = key.argsort(descending=True, stable=True)
        chosen = torch.zeros_like(allowed)
        chosen[order[allowed[order]][:count]] = True
        return chosen

    def sample(labels):
        total = sampler.batch_size_per_image
        positives = [highest(k, l >= 1, int(total * sampler.positive_fraction)) for k, l in zip(keys, labels)]
        return positives, [highest(k, l == 0, total - int(p.sum())) for k, l, p in zip(keys, labels, positives)]

    return sample


def detect(model, image):
    answer = {}
    batch, _ = model.eval().transform([image])
    features = model.backbone(batch.tensors)
    for i, level in enumerate(features.values()):
        answer[f"features/{i}"] = level.permute(0, 2, 3, 1)
    found, _ = model.roi_heads(features, model.rpn(batch, features)[0], batch.image_sizes)
    if "masks" in found[0]:
        answer["probabilities"] = found[0]["masks"]
    found = model.transform.postprocess(found, batch.image_sizes, [image.shape[1:]])
    return answer | {"found/" + name: value for name, value in found[0].items()}


def losses_of(model, images, targets, question):
    batch, targets = model.train().transform(images, targets)
    features = model.backbone(batch.tensors)
    model.rpn.head(list(features.values()))  # so that Untie has seen every level before any proposal
    proposals, losses = model.rpn(batch, features, targets)

    slots, keys = model.rpn.post_nms_top_n(), []
    for boxes, key, target in zip(proposals, question["roi_keys"], targets):
        keys.append(torch.cat([key[: len(boxes)], key[slots : slots + len(target["boxes"])]]))
    sampler = model.roi_heads.fg_bg_sampler
    model.roi_heads.fg_bg_sampler = by_keys(sampler, keys)
    losses |= model.roi_heads(features, proposals, batch.image_sizes, targets)[1]
    model.roi_heads.fg_bg_sampler = sampler
    return losses, proposals


def learn(model, images, targets, question):
    losses, proposals = losses_of(model, images, targets, question)
    sum(losses.values()).backward()
    answer = {f"proposals/{i}": boxes for i, boxes in enumerate(proposals)}
    answer |= {"loss/" + name: value.reshape(1) for name, value in losses.items()}
    return answer | {"gradient/" + name: p.grad for name, p in model.named_parameters() if p.requires_grad}


def main(weights, question, answer_path, backbone, *numbers):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = build(backbone, *map(int, numbers))
    answer = {"start/" + name: value.clone() for name, value in model.state_dict().items()}
    model.load_state_dict(load_file(weights), strict=True)

    question = load_file(question)
    images, targets = [], []
    for i in range(len(question["roi_keys"])):
        count = int(question[f"{i}/count"])
        images.append(question[f"{i}/image"])
        targets.append({"boxes": question[f"{i}/boxes"][:count], "labels": question[f"{i}/labels"][:count].long()})
        targets[-1]["masks"] = question[f"{i}/masks"][:count].byte()
    model.rpn.fg_bg_sampler = by_keys(model.rpn.fg_bg_sampler, question["anchor_keys"])
    with Untie(model, margin=2e-5):
        losses_of(model, images, targets, question)
    answer |= {"state/" + name: value for name, value in model.state_dict().items()}
    with torch.no_grad():
        answer |= detect(model, images[0])
    answer |= learn(model, images, targets, question)
    save_file({name: value.detach().float().contiguous() for name, value in answer.items()}, answer_path)


main(*sys.argv[1:])
