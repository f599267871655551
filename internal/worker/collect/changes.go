package collect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/changes"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/redact"
	"wbbot/internal/workerapi"
)

const (
	maxLeftOutNamed = 20
	maxNameBytes    = 100 // of a path in a warning
)

// takeChanges adds the patch, and what is known of the run's commits. It returns the changed files.
func (d *Draft) takeChanges(ctx context.Context, run Run) []changes.File {
	result, err := changes.Take(ctx, run.Box, run.Base, run.HasCommit)
	if err != nil {
		d.warn(workbenches.WarningChangesUnavailable, "The patch could not be taken: %v", err)
		return nil
	}
	d.summary.Commits = workbenches.Commits{Messages: d.boundMessages(result.Commits.Messages), Rewritten: result.Commits.Rewritten}
	var restRedacted bool
	if result.Commits.Merged != "" {
		restRedacted = d.keepMerge(ctx, result)
	}
	patch, redacted, err := d.redactPatch(ctx, result.Patch)
	switch {
	case errors.Is(err, errTooLarge):
		d.warn(workbenches.WarningChangesTooLarge, "The patch is over 10 MB and was not kept.")
	case err != nil:
		d.warn(workbenches.WarningChangesUnavailable, "The patch was not kept: %v.", err)
	default:
		d.keep(workerapi.PatchPath, patch)
	}
	if redacted || restRedacted {
		d.warn(workerapi.WarningRedacted, "The patch held a secret, which now reads %s.", redact.Marker)
	}
	var flaw string
	if err != nil && d.summary.Commits.Merged == "" {
		flaw = "the patch was not kept"
	} else if redacted || restRedacted {
		flaw = "a secret was taken out of the patch after its checks"
	}
	if d.summary.Verification = run.Verification(result, flaw); d.summary.Verification != nil {
		d.summary.Verification.Reason = d.hidePaths.Replace(d.summary.Verification.Reason)
	}
	d.warnOfGitState(result)
	d.nameLeftOut(result.LeftOut)
	if len(result.Files) > 0 {
		d.summary.Changesets = append(d.summary.Changesets, changeset(result.Files))
	}
	return result.Files
}

func (d *Draft) keep(path string, content []byte) {
	d.parts, d.bytes = append(d.parts, part{path, content}), d.bytes+int64(len(content))
}

// keepMerge reports the merge only if both of its parts can be kept.
func (d *Draft) keepMerge(ctx context.Context, result changes.Result) (redacted bool) {
	taken := git.Join(result.Taken)
	rest, redacted, err := d.redactPatch(ctx, result.Rest)
	switch {
	case errors.Is(err, errTooLarge) || len(taken) > workbenches.MaxPatchBytes:
		err = errors.New("what the run changed besides is over 10 MB")
	case d.secrets.String(taken) != taken:
		err = errors.New("a file's name in it holds a secret")
	}
	if err != nil {
		d.warn(workbenches.WarningLeftOut, "The merge of %.12s was not kept as a merge: %v.", result.Commits.Merged, err)
		return false
	}
	d.summary.Commits.Merged = result.Commits.Merged
	d.keep(workbenches.MergeTakenPath, []byte(taken))
	d.keep(workbenches.MergePatchPath, rest)
	return redacted
}

var errTooLarge = errors.New("it is over 10 MB")

// redactPatch also reports whether the patch held a secret. Its error says why the patch cannot be kept.
func (d *Draft) redactPatch(ctx context.Context, patch changes.Patch) (text []byte, redacted bool, err error) {
	var clean bytes.Buffer
	redacting := d.secrets.Writer(&clean)
	_, _ = redacting.Write(patch.Text) // a buffer takes all
	_ = redacting.Flush()
	if patch.TooLarge || clean.Len() > workbenches.MaxPatchBytes {
		return nil, false, errTooLarge
	}
	binaries := d.secrets.Writer(io.Discard) // redacting the patch cannot reach them: git compresses binary files
	if err := errors.Join(patch.CopyBinaries(ctx, binaries), binaries.Flush()); err != nil {
		return nil, false, err
	}
	if binaries.Found {
		return nil, false, errors.New("a binary file in it holds a secret")
	}
	return clean.Bytes(), redacting.Found, nil
}

// boundMessages redacts before it cuts, since half a secret would not be recognized.
func (d *Draft) boundMessages(messages []string) (bounded []string) {
	for _, message := range messages[:min(len(messages), workbenches.MaxCommitMessages)] {
		message = d.secrets.String(strings.ToValidUTF8(message, ""))
		bounded = append(bounded, strings.ToValidUTF8(message[:min(len(message), workbenches.MaxCommitMessageBytes)], ""))
	}
	return bounded
}

// warnOfGitState says where the result may not be what the run meant it to be.
func (d *Draft) warnOfGitState(result changes.Result) {
	if result.Abandoned != "" && len(result.Files) > 0 {
		d.warn(workbenches.WarningLeftOut, "The run gave up the merge of %.12s that it began with, so its changes are not a merge.", result.Abandoned)
	}
	if result.Rebasing {
		d.warn(workbenches.WarningLeftOut, "The run ended in the middle of a rebase, so its result lacks the commits that were not yet replayed.")
	}
	if result.IndexLost {
		d.warn(workbenches.WarningLeftOut, "The run's git index could not be read, so only its files count, and not what it staged or unstaged.")
	}
	if len(result.Elsewhere) > 0 {
		d.warn(workbenches.WarningLeftOut, "The run left work in %s. Only the files in its checkout are delivered.", d.someOf(result.Elsewhere))
	}
	if len(result.MayHaveMoved) > 0 {
		d.warn(workbenches.WarningLeftOut, "The patch deletes %s. If that was a move to a path that is left out, the file is lost.", d.someOf(result.MayHaveMoved))
	}
}

// someOf lists the first few names, and counts the others.
func (d *Draft) someOf(names []string) string {
	const most = 3
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, d.shorten(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprint("and ", len(names)-most, " more"))
	}
	return strings.Join(shown, ", ")
}

func (d *Draft) shorten(name string) string {
	if name = d.secrets.String(name); len(name) > maxNameBytes {
		return strings.ToValidUTF8(name[:maxNameBytes/2]+"…"+name[len(name)-maxNameBytes/2:], "")
	}
	return name
}

func (d *Draft) nameLeftOut(all []changes.LeftOut) {
	for _, left := range all[:min(len(all), maxLeftOutNamed)] {
		d.warn(workbenches.WarningLeftOut, "%q was left out: %s.", d.shorten(left.Path), left.Reason)
	}
	if more := len(all) - maxLeftOutNamed; more > 0 {
		d.warn(workbenches.WarningLeftOut, "More paths were left out: %d besides these.", more)
	}
}

func changeset(files []changes.File) workbenches.Changeset {
	set := workbenches.Changeset{ID: workerapi.ChangesetID}
	set.Workspace.Kind = "primary"
	for _, f := range files {
		set.Entries = append(set.Entries, f.Change)
		switch f.Operation {
		case workbenches.OperationAdd:
			set.Stats.Additions++
		case workbenches.OperationDelete:
			set.Stats.Deletions++
		default:
			set.Stats.Modifications++
		}
		if f.Binary {
			set.Stats.BinaryFiles++
		}
	}
	return set
}
