-- +goose Up
-- The totals are now kept for each Workbench, and count their runs.
DROP TABLE spending_totals;
CREATE TABLE spending_totals (
    day       TEXT   NOT NULL,
    repo_id   BIGINT NOT NULL,
    workbench TEXT   NOT NULL,
    runs      BIGINT NOT NULL,
    tokens    BIGINT NOT NULL,
    spent     BIGINT NOT NULL,
    estimates BIGINT NOT NULL, -- how many of the runs have an estimated cost
    PRIMARY KEY (day, repo_id, workbench)
);
INSERT INTO spending_totals (day, repo_id, workbench, runs, tokens, spent, estimates)
SELECT day, repo_id, workbench, COUNT(*), SUM(tokens), SUM(spent), COUNT(*) FILTER (WHERE estimated)
FROM spending WHERE summed GROUP BY day, repo_id, workbench;
