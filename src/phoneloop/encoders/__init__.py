"""Pretrained speech encoders: `weights.find_weights` finds one, `encoder.load_encoder` runs it."""
