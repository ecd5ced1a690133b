title: "IMSL, Figure 7: γ and α"
exhibits: [figure7]
seeds: {paper: "0,1,2,3,4", small: "0,1,2", demo: "0"}
grids:
  - overrides: [system=imsl, "loss.gamma=1,2,3", "loss.alpha=0.45,0.5,0.55"]
