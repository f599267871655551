-- +goose Up
-- Versions that are in no catalogue: a repository's own, and those sent along with a run.
CREATE TABLE engine_unlisted_versions (
    id      TEXT   PRIMARY KEY,
    used_at BIGINT NOT NULL, -- when a run last asked for it
    version TEXT   NOT NULL, -- a registry.Version
    package BYTEA  NOT NULL
);
