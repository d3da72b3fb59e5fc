// The packed tarball, installed in a new project outside the repository.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import { npmPackage, root, snippets } from '../support/index.js';
import { useServer } from './support.js';

const world = useServer();
const project = await mkdtemp(join(tmpdir(), 'remote-agent-'));
after(() => rm(project, { recursive: true }));

async function run(program, args, options) {
  try {
    return (await promisify(execFile)(program, args, { cwd: project, ...options })).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

before(async () => {
  const npm = (...args) => run('npm', args, { shell: process.platform === 'win32' });
  await writeFile(join(project, 'package.json'), '{}');
  const tarball = await npm('pack', '--silent', npmPackage);
  await npm('install', '--offline', '--no-audit', `./${tarball}`);
});

const turn = `remoteAgent({ url: process.argv[2] }).chat().send('Hi').then(({ text }) => console.log(text));`;
const programs = {
  'import.mjs': `import { remoteAgent } from 'remote-agent';`,
  'require.cjs': `const { remoteAgent } = require('remote-agent');`,
  'slim.mjs': `
    import { readFileSync } from 'node:fs';
    import { init, remoteAgent } from 'remote-agent/slim';
    await init(readFileSync(new URL(import.meta.resolve('remote-agent/remote-agent.wasm'))));`,
};
for (const [file, setUp] of Object.entries(programs)) {
  test(`${file} runs a turn`, async () => {
    await writeFile(join(project, file), `${setUp}\n${turn}`);
    assert.equal(await run(process.execPath, [file, world.url]), 'You said: Hi');
  });
}

for (const page of ['docs/javascript.md', 'crates/remote-agent-js/README.md']) {
  test(`the first example of ${page} runs`, async () => {
    const [example] = snippets(page, 'js');
    await writeFile(join(project, 'example.mjs'), example.replace(/http:[^']+/, world.url));
    assert.match(await run(process.execPath, ['example.mjs']), /You said: Name my cat\n4$/);
  });
}

test('the slim entry point says so if it was not loaded', async () => {
  const script = `require('remote-agent/slim').remoteAgent({ url: '/' })`;
  await assert.rejects(run(process.execPath, ['--eval', script]), /needs init\(\)/);
});

async function compile(sources, ...options) {
  for (const [file, source] of Object.entries(sources))
    await writeFile(join(project, file), source);
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  const args = [
    tsc,
    '--noEmit',
    '--strict',
    '--module',
    'node16',
    '--target',
    'es2022',
    ...options,
  ];
  return run(process.execPath, [...args, ...Object.keys(sources)]);
}

const program = await readFile(new URL('typed-program.ts', import.meta.url), 'utf8');

test('a typed program compiles as a module and as CommonJS', async () => {
  assert.equal(await compile({ 'typed.mts': program, 'typed.cts': program }), '');
});

test("the same program compiles against Genkit's client", async () => {
  const genkit = join('node_modules', 'genkit');
  await symlink(join(root, genkit), join(project, genkit), 'junction');
  const source = program.replace("'remote-agent'", "'genkit/beta/client'");
  assert.equal(await compile({ 'genkit.cts': source }, '--skipLibCheck'), '');
});
