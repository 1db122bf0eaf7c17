PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO tasks VALUES('f6d736b9c75d4121','/example/tmux/amux-root','98f6d87aa792ac0f','shop','task0','live','30377@816674','/example/repo','/example/repo/.git','2ed7f9545185529b712cf87ee7385e3353eddef5','refs/heads/main','host',X'7b7d',20020,'amux/shop/task0/integration','/example/home/.local/state/amux/worktrees/shop/task0/_integration',1,2,1798889260733);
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
INSERT INTO agents VALUES('2ccab3589b6d5f22','f6d736b9c75d4121','fresh-koala','r0c0','%0','30386@816675','','./bot.sh',0,'','','','','','','','inherit',20000,'/example/home/.local/state/amux/worktrees/shop/task0/fresh-koala','amux/shop/task0/fresh-koala','/example/home/.local/state/amux/worktrees/shop/task0/fresh-koala');
INSERT INTO agents VALUES('3f02e72eff08b4e5','f6d736b9c75d4121','regal-jay','r0c1','%1','30399@816677','','./bot.sh',0,'','','','','','','','inherit',20010,'/example/home/.local/state/amux/worktrees/shop/task0/regal-jay','amux/shop/task0/regal-jay','/example/home/.local/state/amux/worktrees/shop/task0/regal-jay');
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
INSERT INTO status VALUES('2ccab3589b6d5f22','idle','',1798889260965,1798889260965,'stop','','','','','30386@816675','','');
INSERT INTO status VALUES('3f02e72eff08b4e5','busy','thinking',1798889261106,1798889261106,'busy','','','','','30399@816677','','');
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
INSERT INTO events VALUES(1,1798889260834,'2ccab3589b6d5f22','%0','spawn','starting','','',0);
INSERT INTO events VALUES(2,1798889260834,'3f02e72eff08b4e5','%1','spawn','starting','','',0);
INSERT INTO events VALUES(3,1798889260858,'2ccab3589b6d5f22','%0','stop','idle','','starting',1798889260834);
INSERT INTO events VALUES(4,1798889260866,'3f02e72eff08b4e5','%1','stop','idle','','starting',1798889260834);
INSERT INTO events VALUES(5,1798889260928,'2ccab3589b6d5f22','%0','busy','busy','','idle',1798889260858);
INSERT INTO events VALUES(6,1798889260965,'2ccab3589b6d5f22','%0','stop','idle','','busy',1798889260928);
INSERT INTO events VALUES(7,1798889261106,'3f02e72eff08b4e5','%1','busy','busy','thinking','idle',1798889260866);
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
INSERT INTO messages VALUES(1,1798889260895,'','user','user','2ccab3589b6d5f22','fresh-koala','delivered','','done','typed','1a6963725880c209',0,1798889560895,1798889260906,'first');
INSERT INTO messages VALUES(2,1798889261121,'','user','user','3f02e72eff08b4e5','regal-jay','pending','','queued','','',0,0,0,'second');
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
INSERT INTO notes VALUES(1,1798889260939,'f6d736b9c75d4121','2ccab3589b6d5f22','fresh-koala','workspace','98f6d87aa792ac0f','decision','Prices are integer cents');
INSERT INTO notes VALUES(2,1798889261090,'f6d736b9c75d4121','','amux','task','f6d736b9c75d4121','note','merged fresh-koala: 1 commit, +1 -0');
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
INSERT INTO merges VALUES(1,1798889261060,'f6d736b9c75d4121','2ccab3589b6d5f22','fresh-koala','amux/shop/task0/fresh-koala','491dc58434d687e5f6cbf7d8d19a55a18ae737af','','merged','',X'','2ed7f9545185529b712cf87ee7385e3353eddef5','6cc3a0bb6720c34196b4631dfc6730b9cc45558b',1,1,0,'');
CREATE TABLE standings (
  agent_id TEXT PRIMARY KEY,
  tip TEXT NOT NULL,
  onto TEXT NOT NULL,
  ahead INTEGER NOT NULL,
  dirty INTEGER NOT NULL,
  files BLOB NOT NULL
);
INSERT INTO standings VALUES('2ccab3589b6d5f22','491dc58434d687e5f6cbf7d8d19a55a18ae737af','6cc3a0bb6720c34196b4631dfc6730b9cc45558b',0,0,X'');
INSERT INTO standings VALUES('3f02e72eff08b4e5','2ed7f9545185529b712cf87ee7385e3353eddef5','6cc3a0bb6720c34196b4631dfc6730b9cc45558b',0,0,X'');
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
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('messages',2);
CREATE INDEX tasks_by_name ON tasks (socket, workspace);
CREATE INDEX agents_by_task ON agents (task_id);
CREATE INDEX agents_by_process ON agents (process);
CREATE INDEX events_by_agent ON events (agent_id);
CREATE INDEX messages_open ON messages (receiver_id) WHERE stage != 'done';
CREATE INDEX messages_by_receiver ON messages (receiver_id);
CREATE INDEX messages_by_sender ON messages (sender_id);
CREATE INDEX notes_by_audience ON notes (audience);
CREATE INDEX merges_open ON merges (task_id) WHERE status IN ('queued', 'running');
CREATE INDEX merges_by_task ON merges (task_id);
CREATE INDEX merges_by_agent ON merges (agent_id);
COMMIT;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
