import assert from 'node:assert/strict';
import { test } from 'node:test';
import { root } from '../support/index.js';
import { build, projectFromGuide } from './support/rust.js';
import { shows, startStage } from './support/stage.js';

const stage = await startStage();

test('a native program runs a turn', async () => {
  const project = projectFromGuide('The Rust client', 'src/main.rs', root);
  project.point('src/main.rs', stage.server.url);
  const { built } = await build(project);
  assert.equal(await project.run(built, []), 'You said: Hello!');
});

test('a WebAssembly module runs a turn in a browser', async (t) => {
  const project = projectFromGuide('The Rust client in WebAssembly', 'src/lib.rs', root);
  project.point('src/lib.rs', stage.server.url);
  const { built } = await build(project, '--target=wasm32-unknown-unknown');
  await project.run('wasm-bindgen', ['--target=web', '--out-dir=.', built]);
  project.write(
    'index.html',
    `<output></output>
    <script type="module">
      import init, { ask } from './newcomer.js';
      await init();
      document.querySelector('output').textContent = await ask('Hello!');
    </script>`,
  );
  await stage.host(t, project.folder);
  await shows(await stage.open(t), 'output', ['You said: Hello!']);
});
