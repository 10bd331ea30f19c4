"""Tunes the cross-encoder to tell an answer from a near miss: `python -m models.train_answers`.

Run models.train_read_gate afterwards, as its judge rests on these scores.
"""

import random
from collections import defaultdict

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from assistant.inference.adapters import Adapters
from assistant.inference.encoders import Reranker
from assistant.inference.model_store.store import ModelStore
from assistant.text.words import content_words
from models.read_examples import FOLDER, SMALL_TALK, load_examples

RANK, EPOCHS, BATCH, RATE = 16, 2, 32, 1.5e-3
MOST_TOKENS = 56


def pairs_of(examples, chance):
    """Beside each line's own pairs, some questions meet small talk, or another line's statement."""
    own = [e for e in examples if e.bond in ("answers", "misses") or (e.bond == "intrudes" and chance.random() < 0.4)]
    with_word = defaultdict(list)
    for example in own:
        for word in content_words(example.statement):
            with_word[word].append(example)
    pairs = [(e.text, e.statement, e.bond) for e in own]
    talk = [example.text for example in examples if example.intent in SMALL_TALK and not example.statement]
    pairs += [(example.text, chance.choice(talk), "talk") for example in chance.sample(own, len(own) // 12)]
    for example in chance.sample(own, len(own) // 3):
        sharing = [with_word[word] for word in content_words(example.text) if with_word[word]]
        other = chance.choice(chance.choice(sharing) if sharing and chance.random() < 0.5 else own)
        if other.line != example.line:
            pairs.append((example.text, other.statement, "other"))
    return pairs


def main():
    torch.manual_seed(0)
    chance, folder, examples = random.Random(0), ModelStore().path(Reranker.name), load_examples()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder).eval().requires_grad_(False)
    adapters = Adapters(model)
    adapters.add_blank(
        "answers", [n for n, module in model.named_modules() if isinstance(module, torch.nn.Linear)], RANK
    )
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]

    def logits_of(batch):
        questions, statements, _ = zip(*batch, strict=True)
        given = tokenizer(
            questions, statements, padding=True, truncation=True, max_length=MOST_TOKENS, pad_to_multiple_of=4
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            return model(**given.convert_to_tensors("pt")).logits[:, 0].float()

    def batches(pairs):
        """Of like length, to waste little on padding."""
        ordered = sorted(pairs, key=lambda pair: len(pair[0] + pair[1]) + 12 * chance.random())
        found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
        return chance.sample(found, len(found))

    def report(label, pairs):
        scores = defaultdict(list)
        with torch.no_grad():
            for batch in batches(pairs):
                for (*_, bond), logit in zip(batch, logits_of(batch).tolist(), strict=True):
                    scores[bond].append(logit)
        ahead = np.mean(np.array(scores["answers"])[:, None] > np.array(scores["misses"]))
        accepted = ", ".join(f"{bond} {np.mean(np.array(scores[bond]) > 0):.0%}" for bond in sorted(scores))
        print(f"{label}: an answer outscores a near miss {ahead:.1%}; above zero: {accepted}", flush=True)

    kept = [example for example in examples if not example.held_back]
    held_back = pairs_of([e for e in examples if e.held_back], chance)
    report("untuned", held_back)
    optimiser = torch.optim.AdamW(trained, RATE, weight_decay=0.05)
    steps = EPOCHS * len(batches(pairs_of(kept, chance)))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps + 10, pct_start=0.1)
    for epoch in range(EPOCHS):
        for batch in batches(pairs_of(kept, chance)):  # With new rivals each time.
            labels = torch.tensor([0.97 if bond == "answers" else 0.03 for *_, bond in batch])
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits_of(batch), labels).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1)
            optimiser.step()
            schedule.step()
        report(f"epoch {epoch + 1}", held_back)
    save_file({k: v.half() for k, v in adapters.weights("answers").items()}, FOLDER / "answers.safetensors")


if __name__ == "__main__":
    main()
