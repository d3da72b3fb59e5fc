// Builds the npm package into target/npm/remote-agent. Needs cargo, wasm-bindgen and wasm-opt on
// PATH, and the repository's npm dependencies installed.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const crate = fileURLToPath(new URL('.', import.meta.url));
const root = join(crate, '..', '..');
const generated = join(crate, 'ts', 'wasm');
const out = join(root, 'target', 'npm', 'remote-agent');
const wasmFile = join(out, 'remote-agent.wasm');

const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
const rustFlags = [
  // Panics name their source files, and would give away the builder's home folder.
  `--remap-path-prefix=${join(cargoHome, 'registry', 'src')}=`,
  // Moves a struct with one instruction, and not field by field.
  '-Cllvm-args=--max-store-memcpy=1',
  // Hoisting out of loops repeats code at each of their exits.
  '-Cllvm-args=--disable-licm-promotion',
  '-Cllvm-args=--disable-machine-licm',
];

function run(program, ...args) {
  const stdio = ['ignore', 'inherit', 'inherit'];
  const env = { ...process.env, CARGO_ENCODED_RUSTFLAGS: rustFlags.join('\x1f') };
  execFileSync(program, args, { cwd: root, stdio, env });
}

function cargoMetadata() {
  const args = ['metadata', '--format-version=1', '--no-deps'];
  return JSON.parse(execFileSync('cargo', args, { cwd: root, encoding: 'utf8' }));
}

function buildWasm(targetFolder) {
  const target = 'wasm32-unknown-unknown';
  const compiled = join(targetFolder, target, 'client', 'remote_agent_js.wasm');
  const bound = join(generated, 'binding_bg.wasm');
  run('cargo', 'build', '--package=remote-agent-js', '--profile=client', `--target=${target}`);
  const options = ['--target=web', '--no-typescript', '--omit-default-module-path'];
  run('wasm-bindgen', ...options, '--out-name=binding', `--out-dir=${generated}`, compiled);
  // Rebuilding the control flow finds what one pass of -Oz does not.
  const shrink = ['--low-memory-unused', '--zero-filled-memory', '--flatten', '--rereloop', '-Oz', '-Oz'];
  const passes = [...shrink, '-ocimfs', '20', '--strip-debug', '--strip-producers'];
  run('wasm-opt', ...passes, bound, '-o', wasmFile);
  rmSync(bound);
  const base64 = readFileSync(wasmFile, 'base64');
  writeFileSync(join(generated, 'inline.ts'), `export const base64: string = '${base64}';\n`);
}

function compileFacade(folder, module) {
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  run(process.execPath, tsc, '--project', crate, '--module', module, '--outDir', join(out, folder));
}

function writeJson(path, value) {
  writeFileSync(join(out, path), `${JSON.stringify(value, null, 2)}\n`);
}

const { packages, target_directory } = cargoMetadata();
const { version, license } = packages.find(({ name }) => name === 'remote-agent-js');
const { name, ...manifest } = JSON.parse(readFileSync(join(crate, 'package.template.json')));

for (const folder of [out, generated]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
}
buildWasm(target_directory);
compileFacade('esm', 'es2022');
compileFacade('cjs', 'commonjs');
writeJson('cjs/package.json', { type: 'commonjs', sideEffects: false });
writeJson('package.json', { name, version, license, ...manifest });
copyFileSync(join(crate, 'README.md'), join(out, 'README.md'));
for (const file of ['LICENSE-APACHE', 'LICENSE-MIT'])
  copyFileSync(join(root, file), join(out, file));

const size = gzipSync(readFileSync(wasmFile), { level: 9 }).length;
console.log(`Built ${out}; its wasm is ${(size / 1000).toFixed(1)} KB gzip.`);
