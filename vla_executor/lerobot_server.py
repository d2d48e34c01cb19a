"""Serves a LeRobot checkpoint over openpi's protocol. Run it with LeRobot's own Python."""

import argparse
import threading
from collections.abc import Callable, Mapping
from typing import Any

import torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.factory import get_policy_class, make_pre_post_processors

from vla_executor.openpi import make_server


def load(checkpoint: str, device: str) -> Callable[[Mapping[str, Any]], Any]:
    config = PreTrainedConfig.from_pretrained(checkpoint)
    if config.n_obs_steps != 1:
        raise SystemExit(f"{checkpoint} wants {config.n_obs_steps} frames at a time; we send one")
    config.device = device
    policy = get_policy_class(config.type).from_pretrained(checkpoint, config=config)
    before, after = make_pre_post_processors(
        config, checkpoint, preprocessor_overrides={"device_processor": {"device": device}}
    )
    one_at_a_time = threading.Lock()

    def infer(request: Mapping[str, Any]) -> Any:
        if missing := config.input_features.keys() - request.keys():
            raise ValueError(f"the contract's `inputs` lack {', '.join(sorted(missing))}")
        batch: dict[str, Any] = {"task": request.get("task", "")}
        for key in config.input_features:
            value = torch.from_numpy(request[key])
            batch[key] = value.permute(2, 0, 1) / 255 if value.dtype == torch.uint8 else value
        with one_at_a_time, torch.inference_mode():
            policy.reset()
            return after(policy.predict_action_chunk(before(batch)))[0].float().cpu().numpy()

    return infer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="a pretrained_model folder, or a hub name")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    infer = load(options.checkpoint, options.device)
    with make_server(infer, {}, options.host, options.port) as server:
        print(f"Serving on ws://{options.host}:{server.socket.getsockname()[1]}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
