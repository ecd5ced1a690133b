# A test of IMSL's head and loss in which both can matter: every story keeps all its hypotheses, about twelve.
# The four systems share their backbone, their inputs and their recipe. They differ only in the head and the loss.
title: "IMSL on whole stories"
exhibits: [ablation, figure6, table3]
seeds: {paper: "0,1,2,3,4", small: "0,1,2", demo: "0"}
grids:
  - overrides: [system=imsl, stories.max_stories=900, stories.max_rows=null]
  - overrides: [system=imsl, head=linear, stories.max_stories=900, stories.max_rows=null]
  - overrides: [system=imsl, loss=pair_cross_entropy, stories.max_stories=900, stories.max_rows=null]
  - overrides: [system=l2r2, recipe=fast, stories.max_stories=900, stories.max_rows=null]
