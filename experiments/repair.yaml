title: Repairing the use of context
exhibits: [repairs]
seeds: {paper: "0,1,2", small: "0,1,2", demo: "0"}
grids:
  - overrides: [data=magpie, "repair=none,class_weights,resample,reweight,experts,filter"]
  - overrides: [data=magpie, repair=resample, repair.strength=1.5]
  - overrides:
      - data=snli_revised
      - recipe=by_scale
      - "backbone.name='${by:scale,{paper:FacebookAI/roberta-large, other:sentence-transformers/all-MiniLM-L6-v2}}'"
      - trainer.max_epochs=3
      - repair=none,class_weights,resample,reweight,experts,filter,swap
