"""Train the sorter, the reader's second opinion on attributes: `python -m models.train_sorter`."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.inference.classifiers.fact_inputs import as_sorted
from assistant.inference.classifiers.fact_labels import CLASSES, OWN_WORDS, SENSE_WIDTH
from assistant.inference.classifiers.fact_network import SorterHead
from assistant.inference.encoders import DIMENSIONS, Encoder
from models.lives import lives

EPOCHS, BATCH, RATE = 20, 256, 3e-3


def examples(*, held_back):
    labels = [label for life in lives(held_back=held_back) for label in life.labels]
    texts = [text for label in labels for text in as_sorted(label.turn.text[slice(*label.quote)], label.words)]
    vectors = torch.from_numpy(Encoder().encode(texts)).unflatten(0, (-1, 2))
    classes = [CLASSES.index(label.attribute if label.attribute in ATTRIBUTES else OWN_WORDS) for label in labels]
    return labels, vectors, torch.tensor(classes)


def main():
    torch.manual_seed(1)
    labels, vectors, classes = examples(held_back=False)
    names = {name: n for n, name in enumerate(sorted({label.attribute for label in labels}))}
    named = torch.tensor([names[label.attribute] for label in labels])
    flags = torch.tensor(
        [["former" in x.flags, "private" in x.flags or traits_of(x.attribute).private] for x in labels]
    )
    head, anchors = SorterHead(DIMENSIONS), torch.nn.Parameter(0.05 * torch.randn(len(names), SENSE_WIDTH))
    optimiser = torch.optim.AdamW([*head.parameters(), anchors], weight_decay=0.1)
    steps = len(labels) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, EPOCHS * steps, pct_start=0.1)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels)).split(BATCH)[:steps]:
            found = head(vectors[batch].flatten(0, 1))
            loss = cross_entropy(found["attribute"], classes[batch], label_smoothing=0.05)
            loss += binary_cross_entropy_with_logits(found["flags"], flags[batch].float())
            loss += 0.5 * cross_entropy(12 * found["sense"] @ normalize(anchors).T, named[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    save_file(head.eval().state_dict(), Path(__file__).with_name("sorter.safetensors"))
    _, vectors, classes = examples(held_back=True)
    right = head(vectors.flatten(0, 1))["attribute"].argmax(1) == classes
    print(f"Held back: the attribute is right for {right.float().mean():.1%} of {len(right)} facts")


if __name__ == "__main__":
    main()
