"""Outside checkpoints and LoRA adapters, on tiny networks."""

import json

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoModel, BertConfig, BertModel

from leap_core.failures import InputError
from leap_core.pretrained import load_pretrained
from leap_core.vlm.lora import WEIGHTS_FILE, merge_lora
from leap_core.vlm.model import SHIPPED_ADAPTER, SmolVlm
from mask_tracker.segmenter import Segmenter


def bert():
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 12, "vocab_size": 8}
    return BertModel(BertConfig(num_hidden_layers=1, num_attention_heads=2, **sizes))


def test_a_checkpoint_that_is_foreign_partial_or_cut_short_is_refused(tmp_path):
    bert().save_pretrained(tmp_path)
    name, weights = str(tmp_path), tmp_path / "model.safetensors"
    assert isinstance(load_pretrained(AutoModel, name), BertModel)
    with pytest.raises(InputError, match="bert, not smolvlm"):
        SmolVlm(name)
    with pytest.raises(InputError, match="bert, not SAM"):
        Segmenter(name, 256)
    kept = {key: value.clone() for key, value in load_file(weights).items() if "query" not in key}
    weights.unlink()
    save_file(kept, weights)
    with pytest.raises(InputError, match=r"lacks .*query"):
        load_pretrained(AutoModel, name)
    weights.write_bytes(weights.read_bytes()[:-4])
    with pytest.raises(InputError, match="cut short"):
        load_pretrained(AutoModel, name)
    weights.unlink()
    torch.save(bert().state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        load_pretrained(AutoModel, name)


def test_an_adapter_is_merged_as_peft_merges_it(tmp_path):
    config = LoraConfig(r=2, lora_alpha=5, target_modules=["dense"], init_lora_weights=False)
    adapted, ours = get_peft_model(bert(), config), bert()
    adapted.save_pretrained(tmp_path)
    merge_lora(ours, tmp_path)
    torch.testing.assert_close(ours.state_dict(), adapted.merge_and_unload().state_dict())
    assert not torch.equal(ours.pooler.dense.weight, bert().pooler.dense.weight)


def test_any_other_adapter_is_refused(tmp_path):
    with pytest.raises(InputError, match="no adapter for this model"):
        merge_lora(bert(), SHIPPED_ADAPTER)
    config = LoraConfig(r=2, target_modules=["dense"], use_dora=True)
    get_peft_model(bert(), config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="other than pairs"):
        merge_lora(bert(), tmp_path)
    (tmp_path / WEIGHTS_FILE).write_bytes((tmp_path / WEIGHTS_FILE).read_bytes()[:-4])
    with pytest.raises(InputError, match="no adapter"):
        merge_lora(bert(), tmp_path)
    scaled = {"peft_type": "LORA", "r": 2, "lora_alpha": 2, "use_rslora": True}
    (tmp_path / "adapter_config.json").write_text(json.dumps(scaled))
    with pytest.raises(InputError, match="use_rslora"):
        merge_lora(bert(), tmp_path)
