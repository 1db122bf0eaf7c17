// The start of every plugin. The launch defines the constant amux above this line.
import { spawn } from "node:child_process";

let emitted = Promise.resolve();

// emit reports an event in the hooks' vocabulary, after all earlier ones. It never fails.
function emit(event, fields) {
  const payload = JSON.stringify({ hook_event_name: event, ...fields });
  const run = (done) => {
    const child = spawn(amux.program, ["event", "emit"], { stdio: ["pipe", "ignore", "ignore"], timeout: 30_000 });
    child.on("error", done).on("close", done);
    child.stdin.on("error", () => {}).end(payload);
  };
  emitted = emitted.then(() => new Promise(run)).then(() => {}, () => {});
  return emitted;
}

// toolCall names a tool and what it works on.
function toolCall(name, input) {
  const { command, url, pattern, filePath, path } = input ?? {};
  return { tool_name: name, tool_input: { command, url, pattern, file_path: filePath ?? path } };
}

