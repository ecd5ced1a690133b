# `experiment=context` runs all of this; `experiment=context-table8` runs one part.
title: Does a model read an idiom's context?
seeds: {paper: "42,43,44", small: "42", demo: "42"}
grids: &everything
  - &impli {overrides: ["system=bart,bart_iekg,bart_mnli,bart_mnli_iekg,mistral,mistral_ft,pier", data=impli]}
  - &fnb {overrides: ["system=bart,bart_iekg,mistral,mistral_ft,pier", data=fnb]}
  - &flute {overrides: ["system=bart,bart_iekg,bart_mnli,bart_mnli_iekg,mistral,mistral_ft,pier", data=flute]}
  - {overrides: ["system=mistral_likelihood,mistral_lora", data=impli]}
  - {overrides: [system=bart, data=impli, "perturbation=remove,shuffle"]}
parts:
  table1: {grids: [*fnb]}
  table2: {grids: [*impli, *fnb]}
  # Any one run holds the facts about its corpus.
  table3: &corpus_facts {grids: [{overrides: [system=bart, data=impli]}], seeds: &one {paper: "42", small: "42", demo: "42"}}
  table4: *corpus_facts
  table5: *corpus_facts
  table6: *corpus_facts
  table7: {grids: [*fnb], seeds: *one}
  table8: {grids: [*impli]}
  table9: {grids: [*fnb]}
  table10: {grids: [{overrides: [system=bart, data=fnb]}]}
  table11: {grids: [{overrides: [system=bart_iekg, data=fnb]}]}
  table12: {grids: [{overrides: [system=mistral, data=fnb]}]}
  table13: {grids: [{overrides: [system=mistral_ft, data=fnb]}]}
  table14: {grids: [{overrides: [system=pier, data=fnb]}]}
  table15: {grids: [*flute]}
  table16: {grids: [*impli, *fnb]}
  table17: {grids: [*impli]}
  table18: {grids: [*fnb]}
  figure2: {grids: [*impli]}
  figure3: {grids: [*fnb]}
  figure4: {grids: [*impli]}
  figure5: {grids: [*fnb]}
  figure6: {grids: [*impli]}
  figure7: *corpus_facts
  idiomaticity: {grids: [{overrides: [system=bart, "data=impli,fnb,flute"]}], seeds: *one}
  seen: {grids: [*impli, *fnb, *flute]}
  grid: {grids: [{overrides: [system=bart, data=impli, "perturbation=none,remove,shuffle"]}]}
  claims: {grids: [*impli, *fnb, *flute]}
  conditions: {grids: *everything}
