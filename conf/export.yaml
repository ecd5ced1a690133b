model: ??? # a run folder
output: ??? # a new folder, or an earlier export
format: imsl # or transformers, for a folder that plain transformers loads, with a model card
trust_code: false # allow a model whose head or loss comes from outside this project
