"""A comparison of any systems on the same examples. `contest.hold_contest` is the way in."""
