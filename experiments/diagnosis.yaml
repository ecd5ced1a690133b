# For `imsl diagnose experiment=diagnosis scale=small`: five corpora, with what a CPU can train in an afternoon.
title: Diagnoses of five corpora
seeds: {}
grids:
  - overrides:
      - data=art
      - backbone.name=cross-encoder/nli-deberta-v3-base
      - tuning.layers=3
      - stories.max_stories=2000
      - stories.max_rows=1
      - batch.size=8
      - evaluate=[dev]
  - overrides:
      - data=impli
      - data.fraction=0.2
      - &system system=classifier
      - &recipe recipe=by_scale
      - &model backbone.name=cross-encoder/nli-deberta-v3-base
      - &layers tuning.layers=3
      - &size batch.size=16
  - overrides: [data=fnb, *system, *recipe, *model, *layers, *size]
  - overrides: [data=flute, *system, *recipe, *model, *layers, *size, trainer.max_epochs=3]
  - overrides: [data=magpie]
