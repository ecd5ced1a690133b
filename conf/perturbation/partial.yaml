_target_: imsl.data.context.ContextChange # a condition that fits any corpus
change: partial # only the partial input is left
