_target_: imsl.conditions.substitute.Substitute # changes the answer in the passage of an open question
