"""The text classifier. Only `base_model`, `fine_tuning`, `checkpoint` and `export` import torch."""
