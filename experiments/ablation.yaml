title: "IMSL: head × loss"
exhibits: [ablation]
seeds: {paper: "0,1,2,3,4", small: "0,1,2", demo: "0"}
grids:
  - overrides: [system=imsl, "head=bilstm,linear,set_attention", "loss=joint_softmax_focal,pair_cross_entropy,list_net"]
