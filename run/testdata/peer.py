"""Say what other programs make of a run's files, as JSON.

usage: peer.py timm NAME IMAGE | peer.py load FILE IMAGE | peer.py tensorboard FOLDER
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "python" / "src"))


def timm_outputs(name, image):
    import timm
    from PIL import Image
    from torchvision.transforms import functional

    model = timm.create_model("hf_hub:" + name, pretrained=True).eval()
    config = model.pretrained_cfg
    pixels = functional.normalize(functional.to_tensor(Image.open(image)), config["mean"], config["std"])[None]
    enlarged = model.forward_features(functional.resize(pixels, [128, 128]))  # as --freeze does with a small image
    return {"features": model.forward_head(enlarged, pre_logits=True)[0].tolist(), "logits": model(pixels)[0].tolist()}


def loaded_outputs(path, image):
    from PIL import Image
    from selfpaced.models import load

    trained = load(path)
    output = trained.model(trained.transform(Image.open(image))[None])[0]
    return {"scores": (output["scores"][:3] if isinstance(output, dict) else output.softmax(0)).tolist()}


def scalars(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(folder).Reload()
    return {tag: [x for e in events.Scalars(tag) for x in (e.step, e.value)] for tag in events.Tags()["scalars"]}


print(json.dumps({"timm": timm_outputs, "load": loaded_outputs, "tensorboard": scalars}[sys.argv[1]](*sys.argv[2:])))
