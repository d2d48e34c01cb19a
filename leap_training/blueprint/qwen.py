"""How Qwen3-VL is trained: LEAP's settings (its section 4.1 and Table 3)."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from peft import PeftConfig
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForImageTextToText, AutoProcessor

from leap_core.failures import InputError
from leap_core.local_chat import encode_turn, plain_text
from leap_core.pretrained import load_pretrained
from leap_planner.blueprint_language import blueprint_question
from leap_planner.step_lists import blueprint_prompt, write_steps
from leap_training.blueprint.family import IGNORED, Family, Method, Recipe, TrainingSettings
from leap_training.blueprint.rows import Row

VISUAL_TOKENS = (256, 768)
MAX_TOKENS = 4096
_END_OF_TURN = "<|im_end|>"
_BLUEPRINT_CONTEXT = blueprint_question("").context

# The paper gives the length and the warm-up for LoRA, and says that both methods trained alike.
_paper = partial(
    Recipe,
    batch=36,
    micro_batch=4,
    updates=7000,
    warmup=800 / 7000,
    weight_decay=0.01,
    bf16=True,
    gradient_checkpointing=True,
    loader_workers=4,
)


class QwenFamily(Family):
    RECIPES: ClassVar[dict[Method, Recipe]] = {
        "full": _paper(learning_rate=1.5e-5),
        "lora": _paper(
            learning_rate=2e-4, rank=16, dropout=0.05, target_modules=r".*\.[qkvo]_proj"
        ),
    }

    def __init__(self, settings: TrainingSettings, method: Method, folder: Path) -> None:
        super().__init__(settings, method, folder)
        self.processor = load_pretrained(AutoProcessor, settings.model)
        pictures = self.processor.image_processor
        token_area = (pictures.patch_size * pictures.merge_size) ** 2
        # Despite their names, these are areas. They are saved, so inference keeps to them too.
        pictures.size.shortest_edge, pictures.size.longest_edge = (
            count * token_area for count in VISUAL_TOKENS
        )
        # Weights that learn are 32-bit: in 16 bits most updates would round to nothing.
        halved = method == "lora" and torch.cuda.is_available() and torch.cuda.is_bf16_supported()
        self.model = load_pretrained(
            AutoModelForImageTextToText,
            settings.model,
            dtype=torch.bfloat16 if halved else torch.float32,
        )

    @classmethod
    def learns_from(cls, row: Row) -> bool:
        """Only blueprints: the small model's rows of counts and primitives have other prompts."""
        return row.points is None and row.context in ("", _BLUEPRINT_CONTEXT)

    def examples(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Too long a row stops the run now, not hours into it."""
        room = MAX_TOKENS - VISUAL_TOKENS[1] - len(blueprint_prompt("")) - 32  # for the markers
        for row in rows:
            text = f"{row.prompt}\n{write_steps(row.steps)}"
            if len(text.encode()) > room and len(self._tokens(text)) > room:
                raise InputError(f"the row of {row.image} may not fit in {MAX_TOKENS} tokens")
        return rows

    def collate(self, examples: Sequence[Row]) -> dict[str, Any]:
        encoded = [self._encode(row) for row in examples]
        fillers = {"input_ids": self.processor.tokenizer.pad_token_id, "labels": IGNORED}
        batch = {
            key: torch.cat([one[key] for one in encoded])
            if key in ("pixel_values", "image_grid_thw")
            else pad_sequence([one[key][0] for one in encoded], True, fillers.get(key, 0))
            for key in encoded[0]
        }
        # Logits for 152,000 words at each place of the prompt would outweigh all else in memory.
        following = batch["labels"][:, 1:]
        scored = (following != IGNORED).any(dim=0).nonzero()[:, 0]
        labels = following[:, scored].contiguous()
        extras = {"logits_to_keep": scored, "labels": labels, "shift_labels": labels}
        return {**batch, **extras, "use_cache": False}

    def save(self, out: Path) -> None:
        """Trainer has written the processor. PEFT names the base model by its cache folder."""
        if self.method == "lora":
            config = PeftConfig.from_pretrained(str(out))
            config.base_model_name_or_path = self.settings.model
            config.save_pretrained(str(out))

    def _tokens(self, text: str) -> list[int]:
        tokenizer = self.processor.tokenizer
        return list(tokenizer.encode(plain_text(tokenizer, text), add_special_tokens=False))

    def _encode(self, row: Row) -> dict[str, torch.Tensor]:
        """The prompt exactly as the planner sends it, and then the response."""
        asked = encode_turn(
            self.processor, [row.picture(self.folder), blueprint_prompt(row.prompt)]
        )
        end = self.processor.tokenizer.convert_tokens_to_ids(_END_OF_TURN)
        response = torch.tensor([[*self._tokens(write_steps(row.steps)), end]])
        prompt, after = asked["input_ids"], (0, response.shape[1])
        return {
            "input_ids": torch.cat([prompt, response], dim=1),
            "labels": F.pad(response, (prompt.shape[1], 0), value=IGNORED),
            "attention_mask": F.pad(asked["attention_mask"], after, value=1),
            "mm_token_type_ids": F.pad(asked["mm_token_type_ids"], after),
            "pixel_values": asked["pixel_values"],
            "image_grid_thw": asked["image_grid_thw"],
        }
