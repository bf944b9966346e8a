"""A language model that is small enough to run in a moment."""

import tokenizers
import torch
import transformers

WORDS = ["<unk>", "<s>", *["the", "wind", "turns", "and", "a", "boat", "wins", "by", "one", "length"]]
SENTENCE = "the wind turns and a boat wins by one length\n"


def save_small_llama(folder, **settings):
    """With a tokenizer.json that starts each text with a marker, as Llama's does."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.LlamaConfig(
        vocab_size=40, num_key_value_heads=2, initializer_range=0.1, **sizes, **settings
    )
    model = transformers.LlamaForCausalLM(config).eval()
    model.save_pretrained(folder)
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>")
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return model
