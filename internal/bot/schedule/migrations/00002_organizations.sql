-- +goose Up
-- Both are for an organization's schedule, whose repositories take turns.
ALTER TABLE schedules ADD COLUMN installation_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN turn_at BIGINT NOT NULL DEFAULT 0; -- when it last had its turn
CREATE INDEX schedules_turns ON schedules (installation_id, turn_at);

ALTER TABLE firings ADD COLUMN doc TEXT NOT NULL DEFAULT '{}';
CREATE INDEX firings_queued ON firings (repo_id) WHERE result = 'queued';
