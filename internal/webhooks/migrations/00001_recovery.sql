-- +goose Up
CREATE TABLE delivery_log (
    app_id     BIGINT PRIMARY KEY,
    read_up_to BIGINT NOT NULL -- when the last whole reading began
);
