// Tells the model what each edit broke. `lspipe setup opencode --remove` deletes this file.
import { execFile } from "node:child_process";

const WRITING_TOOLS = ["edit", "write", "apply_patch", "bash"];

// The report, or nothing. It never rejects, since that would fail the edit.
function hook(cwd, event) {
  return new Promise((resolve) => {
    const child = execFile("lspipe", ["hook"], { cwd }, (_, output) => {
      try {
        resolve(JSON.parse(output).hookSpecificOutput.additionalContext);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify({ cwd, ...event }));
  });
}

export const Lspipe = async ({ directory }) => {
  await hook(directory, { hook_event_name: "SessionStart" });
  return {
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!WRITING_TOOLS.includes(tool)) return;
      const report = await hook(directory, {
        hook_event_name: "PostToolUse",
        session_id: sessionID,
        tool_name: tool,
        tool_input: { file_path: args?.filePath, command: args?.patchText },
      });
      if (report) result.output += `\n\n${report}`;
    },
  };
};
