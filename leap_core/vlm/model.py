"""SmolVLM2 in this process: its weights, its chat format and its view of an image."""

from pathlib import Path

import cv2
import numpy as np
import torch

from leap_core.arrays import Rgb
from leap_core.pretrained import load_pretrained

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
SHIPPED_ADAPTER = Path(__file__).with_name("adapter")
DEFAULT_IMAGE_SIZE = 64
STEP_SEPARATOR = "; "


class SmolVlm:
    """The network and the one definition of its input, shared by training and planning."""

    def __init__(self, name: str = DEFAULT_MODEL, image_size: int = DEFAULT_IMAGE_SIZE) -> None:
        from transformers import PreTrainedTokenizerFast, SmolVLMForConditionalGeneration

        self.network = load_pretrained(SmolVLMForConditionalGeneration, name, dtype=torch.float32)
        self.tokenizer = load_pretrained(PreTrainedTokenizerFast, name)
        self.network.requires_grad_(False)
        self.decoder = self.network.model.text_model
        self.end_token: int = self._special("<end_of_utterance>")[0]
        self.image_size = image_size
        self._tower = self.network.model.vision_model
        self.patch_size: int = self._tower.config.patch_size  # pixels
        self.patch_width: int = self._tower.config.hidden_size
        around, whole, self._placeholder = self._special(
            "<fake_token_around_image>", "<global-img>", "<image>"
        )
        # One token stands for 64×64 pixels.
        self.image_tokens = [around, whole, *[self._placeholder] * (image_size // 64) ** 2, around]

    def tokens(self, text: str) -> list[int]:
        """Tokens of plain text. The spelling of a special token stays ordinary characters."""
        return list(
            self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        )

    def embed(self, tokens: list[int], features: torch.Tensor | None = None) -> torch.Tensor:
        """Input embeddings, tokens × width, with `features` in the places kept for images."""
        ids = torch.tensor(tokens, device=self.network.device)
        embeddings: torch.Tensor = self.decoder.get_input_embeddings()(ids).detach()
        if features is not None and self._placeholder in tokens:
            embeddings[ids == self._placeholder] = features
        return embeddings

    def context_tokens(self, context: str) -> list[int]:
        """Everything before the image."""
        return self._special("<|im_start|>") + self.tokens(f"User: {context}")

    def request_tokens(self, request: str) -> list[int]:
        """Everything between the image and the answer."""
        return [*self.tokens(f" {request}"), self.end_token, *self.tokens("\nAssistant:")]

    def answer_tokens(self, answer: str) -> list[int]:
        """What the model should write, up to the end of its turn."""
        return [*self.tokens(f" {answer}"), self.end_token]

    def pixels(self, image: Rgb, size: tuple[int, int] | None = None) -> torch.Tensor:
        """The vision tower's input. `size` is a width and a height other than the model's own."""
        small = cv2.resize(image, size or (self.image_size,) * 2, interpolation=cv2.INTER_AREA)
        return torch.from_numpy(small.astype(np.float32) / 127.5 - 1).permute(2, 0, 1)

    @torch.no_grad()
    def features(self, image: Rgb) -> torch.Tensor:
        """What the language model is told of an image, tokens × width."""
        pixels = self.pixels(image)[None].to(self.network.device)
        patches = self._tower(pixel_values=pixels).last_hidden_state
        features: torch.Tensor = self.network.model.connector(patches)[0]
        return features

    @torch.no_grad()
    def patches(self, image: Rgb, size: tuple[int, int], layers: int) -> torch.Tensor:
        """An image after the first layers of the vision tower, rows × columns × `patch_width`."""
        columns, rows = (side // self.patch_size for side in size)
        everywhere = torch.ones(1, rows, columns, dtype=torch.bool)
        hidden = self._tower.embeddings(self.pixels(image, size)[None], everywhere)
        for layer in self._tower.encoder.layers[:layers]:
            hidden = layer(hidden, None)
        return torch.nn.functional.layer_norm(hidden, [self.patch_width]).view(rows, columns, -1)

    def _special(self, *names: str) -> list[int]:
        return [self.tokenizer.added_tokens_encoder[name] for name in names]
