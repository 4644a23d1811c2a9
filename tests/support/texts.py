"""A tiny encoder with random weights, and made-up texts that it can learn in seconds."""

import numpy as np

TOPICS = {"x": ["cat", "purr", "paw"], "y": ["rain", "cloud", "wind"], "z": ["bus", "road", "fare"]}
FILLER = ["the", "a", "of", "some", "very", "today", "again", "here", "and", "was"]
RECIPE = {"epochs": 6, "learning_rate": 3e-3, "batch_size": 16}


def build_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = [*special, *FILLER, *(word for topic in TOPICS.values() for word in topic)]
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=24,
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    return folder


def write_texts(count, seed=0):
    """Return texts and their classes. Two words of each give its class away."""
    random = np.random.default_rng(seed)
    truth = random.choice(list(TOPICS), count).tolist()
    texts = []
    for label in truth:
        words = [*random.choice(TOPICS[label], 2), *random.choice(FILLER, random.integers(3, 9))]
        texts.append(" ".join(random.permutation(words)))
    return texts, truth


def load_texts(project, count=400):
    """Post texts, each with three annotators who are right three times in four."""
    random = np.random.default_rng(1)
    texts, truth = write_texts(count)
    project.post_all("tasks", [{"task": f"t{n}", "text": text} for n, text in enumerate(texts)])
    annotations = [
        {
            "task": f"t{n}",
            "annotator": annotator,
            "label": label if random.random() < 0.625 else str(random.choice(list(TOPICS))),
        }
        for n, label in enumerate(truth)
        for annotator in "abc"
    ]
    project.post_all("annotations", annotations)
    project.annotators()
    return texts, truth
