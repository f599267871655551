-- +goose Up
-- The Workbench of a run that was started with a key, and NULL for the bot's runs. No SQL that both databases share
-- can read it from the order, so the server fills in the empty ones, and the two tables below, when it starts.
ALTER TABLE engine_runs ADD COLUMN key_workbench TEXT;
UPDATE engine_runs SET key_workbench = '' WHERE request NOT LIKE '{"caller":"",%' OR ended_at IS NULL;
-- GitHub's ID for a run's repository, or 0; of earlier runs, only the keys' and the unfinished get it. Unlike a name, it never passes to another repository.
ALTER TABLE engine_runs ADD COLUMN repo_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE engine_spending ADD COLUMN repo_id BIGINT NOT NULL DEFAULT 0;
CREATE INDEX engine_runs_unnamed ON engine_runs (id) WHERE key_workbench = '';

-- The combinations that such runs have ended with. Each is one range of the index below. A row is never changed or deleted.
CREATE TABLE engine_key_groups (
    repo_id       BIGINT NOT NULL,
    key_workbench TEXT   NOT NULL,
    status        TEXT   NOT NULL,
    PRIMARY KEY (repo_id, key_workbench, status)
);
CREATE INDEX engine_runs_key_group ON engine_runs (repo_id, key_workbench, status, id) WHERE ended_at IS NOT NULL AND key_workbench IS NOT NULL;

-- How many of them have ended, by the day on which they were ordered. It outlives the runs.
CREATE TABLE engine_key_counts (
    day        BIGINT NOT NULL,
    repo_id    BIGINT NOT NULL,
    workbench  TEXT   NOT NULL,
    runs       BIGINT NOT NULL,
    PRIMARY KEY (day, repo_id, workbench)
);

-- The totals are now kept by the repository's ID, and for each Workbench. The server adds those of the runs that it fills in.
UPDATE engine_spending SET summed = FALSE WHERE run_id IN (SELECT id FROM engine_runs WHERE key_workbench = '');
DROP TABLE engine_spending_totals;
CREATE TABLE engine_spending_totals (
    day        BIGINT  NOT NULL,
    by_key     BOOLEAN NOT NULL, -- started with a key other than a server's
    repo_id    BIGINT  NOT NULL,
    workbench  TEXT    NOT NULL,
    tokens     BIGINT  NOT NULL,
    micros     BIGINT  NOT NULL,
    estimated  BOOLEAN NOT NULL,
    PRIMARY KEY (by_key, day, repo_id, workbench)
);
INSERT INTO engine_spending_totals (day, by_key, repo_id, workbench, tokens, micros, estimated)
SELECT day, caller <> '', repo_id, workbench, SUM(tokens), SUM(micros), COUNT(*) FILTER (WHERE estimated) > 0
FROM engine_spending WHERE summed GROUP BY day, caller <> '', repo_id, workbench;
