// The examples, each copied out of the repository and given the packed tarball.
import { test } from 'node:test';
import { Project } from '../install/support/project.js';
import { startStage } from '../install/support/stage.js';
import { visitExample } from '../install/support/story.js';
import { withVite } from '../install/support/vite.js';
import { hold } from '../support/index.js';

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
