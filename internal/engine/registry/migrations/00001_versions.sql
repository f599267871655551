-- +goose Up
CREATE TABLE engine_versions (
    id        TEXT  PRIMARY KEY,
    reference TEXT  NOT NULL, -- org/name
    ordinal   BIGINT,         -- counts the pushes of a name; NULL for a bundled version
    version   TEXT  NOT NULL, -- a registry.Version
    package   BYTEA NOT NULL,
    UNIQUE (reference, ordinal)
);
