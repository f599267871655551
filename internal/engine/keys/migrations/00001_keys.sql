-- +goose Up
CREATE TABLE engine_keys (
    hash         TEXT   PRIMARY KEY,
    name         TEXT   UNIQUE, -- NULL for a server's own key
    scopes       TEXT   NOT NULL,
    repositories TEXT   NOT NULL,
    created_at   BIGINT NOT NULL -- for a server's own key, when it was last renewed
);
