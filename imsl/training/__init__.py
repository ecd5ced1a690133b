"""The task, LightningModule and LightningDataModule that studies build on, and what is applied around them."""
