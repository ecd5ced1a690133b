# Give its other arguments with a plus, such as +optimizer.betas=[0.9,0.98].
_target_: torch.optim.AdamW # any optimiser that takes groups of parameters
