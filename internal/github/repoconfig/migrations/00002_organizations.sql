-- +goose Up
-- A private .github repository serves only private repositories.
ALTER TABLE repo_configs ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE;

-- An installation is on one account, so it has at most one .github repository.
CREATE TABLE org_configs (
    installation_id BIGINT PRIMARY KEY,
    repo            TEXT   NOT NULL, -- the .github repository, whose ID is 0 if the installation has none
    mark            BIGINT NOT NULL, -- random and new at each write, so that a slow read overwrites no later one
    read_at         BIGINT,          -- NULL if it may have changed since
    doc             TEXT   NOT NULL DEFAULT '{}'
);
