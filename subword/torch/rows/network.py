"""A pretrained model, frozen, that reads passages in which some tokens have rows from outside."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.models.auto import modeling_auto

from subword.errors import FormatError
from subword.torch.devices import resolve_device

_PREDICTING = ("causal", "masked")


class Network:
    """`task` is "causal" or "masked" for a language model, "tagger" if it labels tokens, and
    otherwise "encoder"."""

    def __init__(self, folder: Path, device: torch.device, *, pooled: bool) -> None:
        """A model whose states are `pooled` is an encoder, whatever it was made from."""
        self.device = device
        try:
            with _quiet(), torch.random.fork_rng(devices=[]):
                self.task, model = _load(folder, pooled)
                self._model = model.eval().requires_grad_(False).to(device)
                self.embedding = model.get_input_embeddings()
                #: The output layer of a language model.
                self.head = model.get_output_embeddings() if self.task in _PREDICTING else None
                some = torch.arange(len(self.embedding.weight), device=device)[-8:]
                # Some models scale a row as they look it up.
                self._scale = self.embedding(some).norm() / self.embedding.weight[some].norm()
                rows = self.embedding.weight[-1:].clone().requires_grad_()
                torch.autograd.grad(self.states([[int(some[-1]), ~0]], rows).sum(), rows)
        except (torch.OutOfMemoryError, MemoryError):
            raise
        except Exception as error:
            # Each of some hundred kinds of model has its own way to refuse.
            reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            raise FormatError(f"transformers can't run this model on text: {reason}") from error
        #: The longest input. RoBERTa keeps two positions for itself.
        self.length: int = (getattr(model.config, "max_position_embeddings", None) or 512) - 2

    def states(self, passages: Sequence[Sequence[int]], rows: Tensor) -> Tensor:
        """The last states, by passage and place: in a language model, those that meet the output
        rows. The code ~n stands for `rows[n]`."""
        width = max(map(len, passages))
        codes = torch.tensor([[*p, *[0] * (width - len(p))] for p in passages], device=self.device)
        lengths = torch.tensor([len(p) for p in passages], device=self.device)
        mask, new = torch.arange(width, device=self.device) < lengths[:, None], codes < 0
        caught = []

        def put_rows(module: Any, inputs: Any, looked_up: Tensor) -> Tensor:
            return looked_up.index_put(new.nonzero().unbind(1), rows[~codes[new]] * self._scale)

        def spare_head(module: Any, inputs: tuple[Tensor]) -> Tensor:
            caught.append(inputs[0])
            return inputs[0][:1, :1]

        hooks = [self.embedding.register_forward_hook(put_rows)]
        if self.head is not None:
            hooks.append(self.head.register_forward_pre_hook(spare_head))
        # RoBERTa counts no position for its padding id, so a new token must not pass as that.
        stand_in = int(getattr(self.embedding, "padding_idx", None) == 0)
        try:
            output = self._model(codes.masked_fill(new, stand_in), attention_mask=mask.long())
        finally:
            for hook in hooks:
                hook.remove()
        if not caught:
            # MobileBERT has an output layer, but multiplies by its weights without calling it.
            self.head = None
            return output.hidden_states[-1]
        return caught[0]


def default_device() -> torch.device:
    return resolve_device("cuda" if torch.cuda.is_available() else "cpu")


def card_memory(device: torch.device) -> int | None:
    """How many bytes are free on a GPU."""
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else None


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """Gradients are on inside, whatever the caller has set."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(threads, before))
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def _load(folder: Path, pooled: bool) -> tuple[str, Any]:
    """Only transformers' own code is run, and only safetensors are read."""
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    if not (folder / "config.json").exists():
        raise ValueError("it has no config.json")
    config = transformers.AutoConfig.from_pretrained(folder, **safely)
    config.use_cache, config.output_hidden_states, config.return_dict = False, True, True
    name, task = "" if pooled else (config.architectures or [""])[0], "encoder"
    loader: Any = transformers.AutoModel
    if name.endswith(("ForMaskedLM", "ForPreTraining")) and not config.is_encoder_decoder:
        task, loader = "masked", transformers.AutoModelForMaskedLM
    elif name in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values():
        task, loader = "causal", transformers.AutoModelForCausalLM
    elif name.endswith(("ForTokenClassification", "ForQuestionAnswering")):
        task = "tagger"
    model, found = loader.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        **safely,
    )
    if missing := [key for key in found["missing_keys"] if "pooler" not in key]:
        if task in _PREDICTING:
            # It was saved without its head, or has another, as ELECTRA does.
            return _load(folder, True)
        raise ValueError(f"its weights lack {min(missing)}")
    return task, model.get_encoder() if config.is_encoder_decoder else model


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers lists each weight that it does not need, and draws a bar of its own."""
    logging: Any = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
