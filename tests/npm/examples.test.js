// The examples, each copied out of the repository and given the packed tarball.
import { test } from 'node:test';
import { Project } from '../install/support/project.js';
import { shows, startStage } from '../install/support/stage.js';
import { visitExample } from '../install/support/story.js';
import { withVite } from '../install/support/vite.js';
import { hold, snippets } from '../support/index.js';

const stage = await startStage(hold);

test('the plain example runs from a script tag, with no build', async (t) => {
  const project = new Project('examples/plain');
  project.point('main.js', stage.server.url);
  await project.install('--omit=dev');
  await stage.host(t, project.folder);
  await visitExample(t, stage);
});

test("the React example runs from Vite's dev server", async (t) => {
  const project = new Project('examples/react');
  project.point('main.jsx', stage.server.url);
  await project.install();
  await withVite['dev server'](t, stage, project);
  await visitExample(t, stage);
});

test("the manual's React and Svelte components draw one chat, on the slim entry point", async (t) => {
  const project = new Project('examples/react');
  const blocks = (language) => snippets('docs/javascript.md', language);
  project.write('Chat.jsx', blocks('jsx')[0]);
  project.write('Chat.svelte', blocks('svelte')[0]);
  const main = `${blocks('js').at(-1)}
    import { createRoot } from 'react-dom/client';
    import { mount } from 'svelte';
    import { Chat } from './Chat.jsx';
    import SvelteChat from './Chat.svelte';
    const chat = remoteAgent({ url: '${stage.server.url}/api/assistant' }).chat();
    createRoot(document.querySelector('main')).render(<Chat chat={chat} />);
    mount(SvelteChat, { target: document.body, props: { chat } });`;
  project.write('main.jsx', main);
  const config = `
    import { compile } from 'svelte/compiler';
    const transform = (code, id) => (id.endsWith('.svelte') ? compile(code, {}).js : null);
    export default { plugins: [{ name: 'svelte', transform }] };`;
  project.write('vite.config.js', config);
  await project.install('svelte@5.64.0');
  await withVite.build(t, stage, project);

  const page = await stage.open(t);
  await page.locator('input').fill('Name my cat');
  await page.keyboard.press('Enter');
  for (const call of [await stage.model.nextCall(), await stage.model.nextCall()]) {
    call.write('Miso');
    call.end();
  }
  await page.locator('::-p-text(Pick: Miso)').click();
  await shows(page, 'main button', []);
  await page.locator('::-p-text(More)').click();
  (await stage.model.nextCall()).write('It is short');
  const said = ['Name my cat', 'Miso', 'Tell me more', 'It is short'];
  await shows(page, 'p', [...said, ...said]);
  await page.locator('::-p-text(Stop)').click();
  await shows(page, 'button:disabled', ['Stop']);
});
