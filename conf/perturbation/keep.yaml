_target_: imsl.conditions.phrase.Keep # a function of an example and a seed
protocol: ${oc.select:data.protocol,corrected} # paper or corrected, as the data has it
percent: 50 # of the narrative's words, from its end
