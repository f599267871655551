-- +goose Up
-- Why a command from a run's page was not carried out, in Markdown.
ALTER TABLE invocations ADD COLUMN refusal TEXT NOT NULL DEFAULT '';

-- What came of the Workbenches' work. It outlives the runs that it tells of.
CREATE TABLE results (
    subject   TEXT   PRIMARY KEY, -- a patch, a pull request or a finding, each of which counts once
    kind      TEXT   NOT NULL,
    day       TEXT   NOT NULL,    -- in UTC: 2027-01-31
    repo_id   BIGINT NOT NULL,
    workbench TEXT   NOT NULL
);
CREATE INDEX results_day ON results (day, repo_id, workbench, kind);
