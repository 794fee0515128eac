# A team's rules for its Rollouts, over `rollcast plan --format json`. Copy the file and edit it.
package main

import rego.v1

first_step_limit := 0.1

unanalysed_limit := 0.5

# The plans that show a release from its beginning.
releases contains rollout if {
	some rollout in input.rollouts
	rollout.scenario == "promote"
	begins(rollout)
}

begins(rollout) if rollout.frames[0].name == "initial"

begins(rollout) if rollout.change.update == "starts"

# The first step takes at most 10%.
deny contains message if {
	some rollout in releases
	rollout.strategy == "canary"
	first := with_traffic(rollout)[0]
	first.share > first_step_limit
	percent := round(first.share * 100)
	message := sprintf("%s: the first step takes %d%% of the traffic", [title(rollout), percent])
}

# An analysis that can fail comes before 50%. For blue-green, that is before the switch.
deny contains message if {
	some rollout in releases
	not is_analysed_early(rollout)
	percent := round(unanalysed_limit * 100)
	message := sprintf("%s: no analysis can stop a release below %d%%", [title(rollout), percent])
}

# A hold in Git names the release that is being deployed.
deny contains message if {
	some rollout in input.rollouts
	rollout.hold.stale
	next := rollout.hold.next
	message := sprintf("%s: the hold is for another release; commit %s", [title(rollout), next])
}

is_analysed_early(rollout) if {
	some gate in rollout.gates
	gate.kind in {"analysis", "background", "experiment"}
	gate.stopSeconds != null
	gate.share != null
	gate.share < unanalysed_limit
}

with_traffic(rollout) := [frame |
	some frame in rollout.frames
	regex.match(`^(step-\d+|full)$`, frame.name)
	frame.share > 0
]

title(rollout) := sprintf("%s/%s", [rollout.namespace, rollout.name])
