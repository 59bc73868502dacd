"""Fine-tunes a small text model on generated sentences, of which 25% have a flipped label.

Lines marked + are selfpaced's. It downloads all-MiniLM-L6-v2 (90 MB) from the Hugging Face Hub.
"""

import itertools
import random

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

import selfpaced  # +

MODEL, STEPS = "sentence-transformers/all-MiniLM-L6-v2", 70
THINGS = ["film", "book", "meal", "hotel", "song", "game", "trip", "show", "class", "room"]
VERBS = ["was", "seemed", "felt"]
BAD = ["awful", "dull", "terrible", "boring", "poor", "dreadful", "weak", "horrible"]
GOOD = ["great", "superb", "lovely", "wonderful", "excellent", "brilliant", "charming", "perfect"]

set_seed(1)
sentences = list(itertools.product(THINGS, VERBS, BAD + GOOD))
random.shuffle(sentences)
truth = [int(word in GOOD) for _, _, word in sentences]
noisy = [label ^ (random.random() < 0.25) for label in truth[:200]]
tokenizer = AutoTokenizer.from_pretrained(MODEL)
rows = [dict(tokenizer("The " + " ".join(words))) for words in sentences]
dataset = [row | {"labels": label} for row, label in zip(rows[:200], noisy, strict=True)]

model = AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=2)
model.base_model.embeddings.requires_grad_(False)
weights = selfpaced.Weights(len(dataset), classes=2, steps=STEPS)  # +


class SelfPacedTrainer(Trainer):  # +
    def compute_loss(self, model: nn.Module, inputs: dict, *args: object, **kwargs: object) -> Tensor:  # +
        if not model.training:  # +
            return super().compute_loss(model, inputs, *args, **kwargs)  # +
        ids, labels = inputs.pop("ids"), inputs.pop("labels")  # +
        return weights.cross_entropy(model(**inputs).logits, labels, ids)  # +


arguments = TrainingArguments(
    "trainer_output",
    max_steps=STEPS,
    per_device_train_batch_size=20,
    learning_rate=1e-4,
    save_strategy="no",
    disable_tqdm=True,
    remove_unused_columns=False,  # + or it drops the ids
)
trainer = SelfPacedTrainer(model, arguments, train_dataset=selfpaced.WithIds(dataset), processing_class=tokenizer)  # +
trainer.model_accepts_loss_kwargs = False  # + so that it averages the losses under gradient accumulation
trainer.train()

print(f"test accuracy: {(trainer.predict(rows[200:]).predictions.argmax(1) == truth[200:]).mean():.3f}")
flagged = [finding.id for finding in weights.findings() if finding.score >= 0.5]  # +
print(f"flagged: {len(flagged)}, of which wrong: {sum(noisy[i] != truth[i] for i in flagged)}")  # +
