_target_: imsl.conditions.phrase.Sentence # a function of an example and a seed
protocol: ${oc.select:data.protocol,corrected} # paper or corrected, as the data has it
