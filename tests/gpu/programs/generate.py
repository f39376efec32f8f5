"""A small Llama with random weights generates text."""

import torch
from protocol import torch_reading
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=8000,
    hidden_size=512,
    intermediate_size=1408,
    num_hidden_layers=4,
    num_attention_heads=8,
    num_key_value_heads=8,
)
with torch.device("cuda"):
    model = LlamaForCausalLM(config).to(torch.bfloat16).eval()
prompt = torch.randint(3, 8000, (4, 32), device="cuda")
text = model.generate(
    prompt,
    attention_mask=torch.ones_like(prompt),
    min_new_tokens=8,
    max_new_tokens=8,
    do_sample=False,
    pad_token_id=0,
)
assert text.shape == (4, 40)
torch_reading("end")
