model: ??? # a run folder
output: ??? # a new folder, or an earlier export
trust_code: false # allow a model whose head or loss comes from outside this project
