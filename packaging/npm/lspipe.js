#!/usr/bin/env node
// Runs the binary, which npm installs as the one optional dependency that fits this machine.
const name = `lspipe-${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`${name}/bin/lspipe`);
} catch {
  console.error(`lspipe: ${name} is missing: there is no such build, or optional packages were left out`);
  process.exit(2);
}
const words = process.argv.slice(2);

// Newer versions of Node can give up their process altogether.
if (process.execve) process.execve(program, [program, ...words], process.env);

const child = require("node:child_process").spawn(program, words, { stdio: "inherit" });
const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`lspipe: cannot run ${program}: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  process.removeAllListeners(signal);
  process.exitCode = 2;
  process.kill(process.pid, signal);
});
