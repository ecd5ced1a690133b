title: "IMSL, Figure 5: less training data"
exhibits: [figure5]
seeds: {paper: "0,1,2,3,4", small: "0,1,2", demo: "0"}
grids:
  - overrides: ["system=imsl,roberta,l2r2,mhka", "data.fraction=0.01,0.02,0.05,0.1,1.0"]
