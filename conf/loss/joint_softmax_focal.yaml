_target_: imsl.abductive.losses.joint_softmax_focal.JointSoftmaxFocalLoss
gamma: 2.0
alpha: 0.55
