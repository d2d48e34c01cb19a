"""SAM 2.1 as a video tracker, at any size and in bounded memory."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

from leap_core.arrays import Mask
from leap_core.pretrained import load_pretrained
from mask_tracker.gallery import imagenet_input
from mask_tracker.heavy.interface import View

DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"


class Sam2Tracker:
    def __init__(self, model: str, size: int, device: torch.device) -> None:
        config = load_pretrained(Sam2VideoConfig, model)
        config.image_size = config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = [[size // s] * 2 for s in (4, 8, 16)]
        config.memory_attention_rope_feat_sizes = [size // 16] * 2
        self._model = load_pretrained(Sam2VideoModel, model, config=config).to(device).eval()
        self._size, self._device = size, device
        self._frames_read = max(config.num_maskmem, config.max_object_pointers_in_encoder)
        self.start(0, 0)

    def start(self, cameras: int, objects: int) -> None:
        device = self._device
        self._sessions = [
            Sam2VideoInferenceSession(
                inference_device=device, inference_state_device=device, dtype=torch.float32
            )
            for _ in range(cameras)
        ]
        self._objects, self._frame = objects, 0

    @torch.inference_mode()
    def step(self, views: Sequence[View]) -> list[Mask]:
        self._frame += 1
        return [self._follow(*pair) for pair in zip(self._sessions, views, strict=True)]

    def _follow(self, session: Sam2VideoInferenceSession, view: View) -> Mask:
        height, width = view.rgb.shape[:2]
        square = self._size, self._size
        for number, mask in view.given.items():
            share = cv2.resize(mask.astype(np.float32), square, interpolation=cv2.INTER_AREA)
            # Relative to the peak, so that a thing thinner than a pixel is not rounded away.
            prompt = torch.from_numpy(share > share.max() / 2)[None, None]
            session.add_mask_inputs(session.obj_id_to_idx(number), self._frame, prompt)
            session.obj_with_new_inputs.append(number)
        masks = np.zeros((self._objects, height, width), dtype=bool)
        if not session.obj_ids:
            return masks
        picture = imagenet_input(view.rgb, *square)
        output = self._model(session, frame_idx=self._frame, frame=picture)
        for number, logits in zip(output.object_ids, output.pred_masks.cpu().numpy(), strict=True):
            found = cv2.resize(logits[0], (width, height)) > 0
            masks[number] = view.given.get(number, found)
        self._forget(session)
        return masks

    def _forget(self, session: Sam2VideoInferenceSession) -> None:
        """A session keeps every frame and output, though the model reads only the last few."""
        session.processed_frames = {}
        for index, outputs in session.output_dict_per_obj.items():
            session.remove_mask_inputs(index, self._frame)
            outputs["non_cond_frame_outputs"].get(self._frame, {}).pop("high_res_masks", None)
            for history in (
                outputs["non_cond_frame_outputs"],
                session.frames_tracked_per_obj[index],
            ):
                history.pop(self._frame - self._frames_read, None)
