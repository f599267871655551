-- +goose Up
CREATE TABLE github_owners (
    name       TEXT   PRIMARY KEY, -- from WBBOT_OWNERS, in lower case
    account_id BIGINT NOT NULL     -- the account that had the name when it was first seen
);
