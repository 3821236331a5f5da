"""Model folders as transformers writes them, with random weights and a few tokens."""

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write_tiny_bert(
    folder, *, slots=6, family="Bert", tied=True, dtype=None, shard_size="1GB", positions=32
):
    import torch
    import transformers

    tokens = [*SPECIAL, *(f"[unused{n}]" for n in range(slots)), "a", "b", "c", "-", "##b", "##c"]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    sizes |= {"hidden_dim": 8} if family == "DistilBert" else {"intermediate_size": 8}
    if family == "MobileBert":
        sizes |= {"embedding_size": 4, "intra_bottleneck_size": 4, "num_feedforward_networks": 1}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokens), max_position_embeddings=positions, tie_word_embeddings=tied, **sizes
    )
    torch.manual_seed(0)
    model = getattr(transformers, f"{family}ForMaskedLM")(config)
    for weights in model.parameters():
        torch.nn.init.normal_(weights)
    model.to(dtype or torch.float32).save_pretrained(folder, max_shard_size=shard_size)
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
