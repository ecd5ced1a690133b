_target_: imsl.models.losses.joint_softmax_focal.JointSoftmaxFocalLoss # a module from scores, targets and a mask to a loss
gamma: 2.0 # the focus on hard hypotheses; 0 is none
alpha: 0.55 # the weight of the correct hypotheses; the wrong ones get the rest
