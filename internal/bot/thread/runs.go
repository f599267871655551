package thread

import "slices"

// Runs are one thread's runs, oldest first.
type Runs []*Run

// Tagged returns the run with a tag, or nil.
func (runs Runs) Tagged(tag int) *Run {
	return runs.Where(func(r *Run) bool { return r.Tag == tag }).Newest()
}

// Where returns the runs that pass keep.
func (runs Runs) Where(keep func(*Run) bool) Runs {
	return slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return !keep(r) })
}

// Newest returns the last run, or nil.
func (runs Runs) Newest() *Run {
	if len(runs) == 0 {
		return nil
	}
	return runs[len(runs)-1]
}

// Tags lists the runs' tags.
func (runs Runs) Tags() []int {
	tags := make([]int, len(runs))
	for i, run := range runs {
		tags[i] = run.Tag
	}
	return tags
}

// Earlier returns the run that run continues, or nil.
func (runs Runs) Earlier(run *Run) *Run {
	if run.FollowUp == nil {
		return nil
	}
	return runs.Tagged(run.FollowUp.Of)
}

// ContinuedPlatformID returns the platform's ID of the run whose conversation run takes up, or "" if there is none.
// It skips runs that ended before they reached the platform.
func (runs Runs) ContinuedPlatformID(run *Run) string {
	for run.Continues() {
		if run = runs.Earlier(run); run == nil {
			break
		} else if run.PlatformID != "" {
			return run.PlatformID
		}
	}
	return ""
}

// Latest returns the last follow-up in the chain that starts at run, or run itself. It skips those that ended before
// they reached the platform.
func (runs Runs) Latest(run *Run) *Run {
	for {
		next := runs.Where(func(r *Run) bool {
			return r.FollowUp != nil && r.FollowUp.Of == run.Tag && (!r.Ended() || r.PlatformID != "")
		}).Newest()
		if next == nil {
			return run
		}
		run = next
	}
}

// WithoutSuperseded drops each run that a later one in the list follows up. Of several follow-ups of one run, it keeps
// the last.
func (runs Runs) WithoutSuperseded() Runs {
	return runs.Where(func(run *Run) bool {
		return !slices.ContainsFunc(runs, func(later *Run) bool {
			return later.Tag > run.Tag && later.FollowUp != nil &&
				(later.FollowUp.Of == run.Tag || run.FollowUp != nil && run.FollowUp.Of == later.FollowUp.Of)
		})
	})
}

// Lineage returns run and the earlier runs whose changes are in its base commit, oldest first.
func (runs Runs) Lineage(run *Run) Runs {
	lineage := Runs{run}
	for run.BuildsOnEarlier() {
		if run = runs.Earlier(run); run == nil {
			break
		}
		lineage = append(lineage, run)
	}
	slices.Reverse(lineage)
	return lineage
}

// Unapplied is the part of run's lineage with patches that the target branch lacks.
func (runs Runs) Unapplied(run *Run) Runs {
	return runs.Lineage(run).Where(func(r *Run) bool { return r.HasPatch() && r.Applied == "" })
}

// LastMerged returns the latest merge among the runs' changes, or nil.
func (runs Runs) LastMerged() *Merge {
	if last := runs.Where(func(r *Run) bool { return r.Merged() != nil }).Newest(); last != nil {
		return last.Merged()
	}
	return nil
}

// LastPushed returns where unapplied changes of run's lineage last went, if anywhere.
func (runs Runs) LastPushed(run *Run) (last Location) {
	for _, ancestor := range runs.Lineage(run) {
		if ancestor.Applied == "" && (ancestor.OnBranch != "" || ancestor.Pull != 0) {
			last = ancestor.Location
		}
	}
	return last
}

// Merge notes that a pull request of the bot's was merged at a commit.
func (runs Runs) Merge(pull int, commit string) {
	for _, run := range runs {
		if run.Pull == pull && run.Applied == "" {
			run.Applied = commit
		}
	}
}
