_target_: imsl.data.context.ContextChange # a condition that fits any corpus
change: swap # the context is another example's
