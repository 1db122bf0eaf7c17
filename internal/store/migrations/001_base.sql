CREATE TABLE tasks (
  id TEXT PRIMARY KEY,
  socket TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  workspace TEXT NOT NULL,
  name TEXT NOT NULL,
  phase TEXT NOT NULL,
  server TEXT NOT NULL,
  dir TEXT NOT NULL,
  repo TEXT NOT NULL,
  base TEXT NOT NULL,
  base_ref TEXT NOT NULL,
  runtime TEXT NOT NULL,
  placement BLOB NOT NULL,
  port INTEGER NOT NULL,
  branch TEXT NOT NULL,
  worktree TEXT NOT NULL,
  rows INTEGER NOT NULL,
  cols INTEGER NOT NULL,
  created INTEGER NOT NULL
);
CREATE INDEX tasks_by_name ON tasks (socket, workspace);

CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  task_id TEXT NOT NULL,
  name TEXT NOT NULL,
  label TEXT NOT NULL,
  pane TEXT NOT NULL,
  process TEXT NOT NULL,
  provider TEXT NOT NULL,
  command TEXT NOT NULL,
  configured INTEGER NOT NULL,
  sandbox_name TEXT NOT NULL,
  sandbox_id TEXT NOT NULL,
  runtime_status TEXT NOT NULL,
  token_digest TEXT NOT NULL,
  presence TEXT NOT NULL DEFAULT '',
  model TEXT NOT NULL,
  effort TEXT NOT NULL,
  access TEXT NOT NULL,
  port INTEGER NOT NULL,
  dir TEXT NOT NULL,
  branch TEXT NOT NULL,
  worktree TEXT NOT NULL
);
CREATE INDEX agents_by_task ON agents (task_id);
CREATE INDEX agents_by_process ON agents (process);

CREATE TABLE status (
  agent_id TEXT PRIMARY KEY,
  state TEXT NOT NULL,
  detail TEXT NOT NULL,
  since INTEGER NOT NULL,
  heard INTEGER NOT NULL,
  last_event TEXT NOT NULL,
  turn TEXT NOT NULL,
  ended_turn TEXT NOT NULL,
  fault TEXT NOT NULL,
  ending TEXT NOT NULL,
  reporter TEXT NOT NULL,
  session TEXT NOT NULL,
  inbox TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  agent_id TEXT NOT NULL,
  pane TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  detail TEXT NOT NULL,
  was TEXT NOT NULL DEFAULT '',
  began INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX events_by_agent ON events (agent_id);

CREATE TABLE messages (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  ts INTEGER NOT NULL,
  sender_id TEXT NOT NULL,
  sender TEXT NOT NULL,
  signature TEXT NOT NULL,
  receiver_id TEXT NOT NULL,
  receiver TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  stage TEXT NOT NULL,
  route TEXT NOT NULL,
  receipt TEXT NOT NULL,
  unverified INTEGER NOT NULL,
  deadline INTEGER NOT NULL,
  sent INTEGER NOT NULL,
  body TEXT NOT NULL
);
CREATE INDEX messages_open ON messages (receiver_id) WHERE stage != 'done';
CREATE INDEX messages_by_receiver ON messages (receiver_id);
CREATE INDEX messages_by_sender ON messages (sender_id);

CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  task_id TEXT NOT NULL,
  author_id TEXT NOT NULL,
  author TEXT NOT NULL,
  scope TEXT NOT NULL,
  audience TEXT NOT NULL,
  kind TEXT NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX notes_by_audience ON notes (audience);

CREATE TABLE merges (
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  task_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  agent TEXT NOT NULL,
  branch TEXT NOT NULL,
  tip TEXT NOT NULL,
  check_command TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  conflicts BLOB NOT NULL,
  onto TEXT NOT NULL DEFAULT '',
  target TEXT NOT NULL DEFAULT '',
  commits INTEGER NOT NULL DEFAULT 0,
  added INTEGER NOT NULL DEFAULT 0,
  removed INTEGER NOT NULL DEFAULT 0,
  log TEXT NOT NULL DEFAULT ''
);
CREATE INDEX merges_open ON merges (task_id) WHERE status IN ('queued', 'running');
CREATE INDEX merges_by_task ON merges (task_id);
CREATE INDEX merges_by_agent ON merges (agent_id);

CREATE TABLE standings (
  agent_id TEXT PRIMARY KEY,
  tip TEXT NOT NULL,
  onto TEXT NOT NULL,
  ahead INTEGER NOT NULL,
  dirty INTEGER NOT NULL,
  files BLOB NOT NULL
);

CREATE TABLE forecasts (
  task_id TEXT NOT NULL,
  a TEXT NOT NULL,
  b TEXT NOT NULL,
  tips TEXT NOT NULL,
  files BLOB NOT NULL,
  PRIMARY KEY (task_id, a, b)
) WITHOUT ROWID;

CREATE TABLE transcripts (
  agent_id TEXT NOT NULL,
  path TEXT NOT NULL,
  read INTEGER NOT NULL DEFAULT 0,
  input INTEGER NOT NULL DEFAULT 0,
  cached INTEGER NOT NULL DEFAULT 0,
  output INTEGER NOT NULL DEFAULT 0,
  cost REAL NOT NULL DEFAULT 0,
  last_id TEXT NOT NULL DEFAULT '',
  last_output INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (agent_id, path)
) WITHOUT ROWID;

CREATE TABLE alerted (
  socket TEXT PRIMARY KEY,
  event_id INTEGER NOT NULL
) WITHOUT ROWID;
