-- +goose Up
CREATE TABLE engine_projects (
    slug       TEXT   PRIMARY KEY,
    name       TEXT   NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE engine_workers (
    slug    TEXT   PRIMARY KEY,
    worker  TEXT   NOT NULL, -- a workbenches.Worker
    seen_at BIGINT NOT NULL
);

CREATE TABLE engine_runs (
    id            TEXT   PRIMARY KEY, -- sorts by age
    session_id    TEXT   NOT NULL UNIQUE,
    idempotency   TEXT   NOT NULL UNIQUE,
    held_branch   TEXT   UNIQUE,      -- NULL once the run has ended
    repository    TEXT   NOT NULL,    -- in lower case
    project       TEXT   NOT NULL,
    wanted_worker TEXT   NOT NULL,
    request       TEXT   NOT NULL,    -- a ledger.Order
    status        TEXT   NOT NULL,
    progress      TEXT   NOT NULL,    -- a ledger.Progress
    last_sequence BIGINT NOT NULL DEFAULT 0,
    revision      BIGINT NOT NULL DEFAULT 0, -- rises with every write, so that other servers notice
    worker        TEXT   NOT NULL DEFAULT '',
    claims        BIGINT NOT NULL DEFAULT 0, -- fences off a worker that has lost the run
    created_at    BIGINT NOT NULL,
    updated_at    BIGINT NOT NULL,
    started_at    BIGINT,
    ended_at      BIGINT
);
CREATE INDEX engine_runs_ended ON engine_runs (ended_at);
CREATE INDEX engine_runs_project ON engine_runs (project, id);

CREATE TABLE engine_events (
    run_id   TEXT   NOT NULL REFERENCES engine_runs ON DELETE CASCADE,
    sequence BIGINT NOT NULL,
    event    TEXT   NOT NULL,
    PRIMARY KEY (run_id, sequence)
);

CREATE TABLE engine_commands (
    run_id         TEXT   NOT NULL REFERENCES engine_runs ON DELETE CASCADE,
    idempotency    TEXT   NOT NULL,
    id             TEXT   NOT NULL UNIQUE,
    ordinal        BIGINT NOT NULL,
    command        TEXT   NOT NULL,
    after_sequence BIGINT NOT NULL,
    status         TEXT   NOT NULL,
    reason         TEXT   NOT NULL DEFAULT '',
    PRIMARY KEY (run_id, idempotency)
);

-- Outlives the runs that it tells of.
CREATE TABLE engine_spending (
    day        BIGINT NOT NULL, -- its midnight, UTC
    run_id     TEXT   NOT NULL,
    repository TEXT   NOT NULL,
    caller     TEXT   NOT NULL,
    workbench  TEXT   NOT NULL,
    tokens     BIGINT NOT NULL,
    micros     BIGINT NOT NULL, -- millionths of a dollar
    PRIMARY KEY (day, run_id)
);

CREATE TABLE engine_grants (
    repository TEXT NOT NULL,
    host       TEXT NOT NULL,
    PRIMARY KEY (repository, host)
);
