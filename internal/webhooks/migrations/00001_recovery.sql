-- +goose Up
CREATE TABLE delivery_log (
    app_id     BIGINT PRIMARY KEY,
    read_up_to BIGINT NOT NULL -- when the last whole reading began
);

-- So that a reading that fails halfway does not start over.
CREATE TABLE recovered_deliveries (
    guid         TEXT   PRIMARY KEY,
    attempted_at BIGINT NOT NULL
);
