package deliver

import (
	"context"
	"strings"

	"wbbot/internal/bot/thread"
	"wbbot/internal/gitops"
	"wbbot/internal/text/markdown"
)

// patch is a run's changes. Of a merge that the platform reported, text has only the files that differ from both parents.
type patch struct {
	*gitops.Patch
	text []byte
}

// patch downloads the changes of a run that has been inspected.
func (j *job) patch(ctx context.Context, run *thread.Run) (patch, error) {
	return j.download(ctx, run, run.Merged())
}

// download gets a run's changes, once.
func (j *job) download(ctx context.Context, run *thread.Run, merge *thread.Merge) (p patch, err error) {
	if p, known := j.patches[run.Tag]; known {
		return p, nil
	}
	if merge != nil && !merge.Assumed {
		p, err = j.downloadMerge(ctx, run, merge.Commit)
	} else if p.text, err = j.Platform.Changes(ctx, run.PlatformID); err == nil {
		p.Patch, err = gitops.ParsePatch(p.text)
	}
	if err == nil {
		p.Patch = p.MadeOn(run.Target.Base)
		j.patches[run.Tag] = p
	}
	return p, err
}

func (j *job) downloadMerge(ctx context.Context, run *thread.Run, commit string) (patch, error) {
	parts, err := j.Platform.MergeParts(ctx, run.PlatformID)
	if err != nil {
		return patch{}, err
	}
	parsed, err := gitops.ParseMerge(commit, parts.Taken, parts.Patch)
	return patch{parsed, parts.Patch}, err
}

// show reports the patches that /wb apply would commit or, once they are applied, the run's own.
func (j *job) show(ctx context.Context) error {
	runs := j.runs.Unapplied(j.run)
	if len(runs) == 0 {
		runs = thread.Runs{j.runs.Lineage(j.run).Where((*thread.Run).HasPatch).Newest()}
	}
	return j.reportDiff(ctx, runs)
}

func (j *job) reportDiff(ctx context.Context, runs thread.Runs) error {
	var diff strings.Builder
	for _, run := range runs {
		if run == nil || diff.Len() > markdown.MaxBody {
			break
		}
		p, err := j.patch(ctx, run)
		if err != nil {
			return err
		}
		if merge := run.Merged(); merge != nil && !merge.Assumed {
			diff.WriteString("# A merge of " + merge.Commit + ". Files that are as in one of the two parents are not shown.\n")
		}
		text, err := j.repo.Git().Readable(ctx, p.Patch, string(p.text))
		if err != nil {
			j.Log.Warn("a diff is shown with its binary hunks", "run", run.ID, "error", err)
		}
		diff.WriteString(text[:min(len(text), markdown.MaxBody+1)])
	}
	j.report.Diff = diff.String()
	return nil
}
