// Runs a WASI module: node --no-warnings --no-turbo-fast-api-calls --stack-size=7000 run.mjs MODULE [ARGS]
// The module may use the current folder and the temporary one.

import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { WASI } from "node:wasi";

/** @type {string[]} */
const args = process.argv.slice(2);
/** @type {Record<string, string>} */
const preopens = { ".": ".", [tmpdir()]: tmpdir() };
const wasi = new WASI({ version: "preview1", args, env: process.env, preopens, returnOnExit: true });
const imports = /** @type {WebAssembly.Imports} */ (wasi.getImportObject());
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), imports);
try {
    process.exitCode = wasi.start(instance);
} catch (error) {
    if (error instanceof WebAssembly.RuntimeError) console.error(`error: ${error.message}`);
    else if (error instanceof RangeError) console.error("error: stack overflow");
    else throw error;
    process.exitCode = 1;
}
