title: "IMSL, Figure 6: the interaction layer"
exhibits: [figure6]
seeds: {paper: "0,1,2,3,4", small: "0,1,2", demo: "0"}
grids:
  - overrides: [system=imsl, "head=bilstm,linear"]
