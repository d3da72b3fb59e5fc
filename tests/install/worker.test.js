import { test } from 'node:test';
import { Project } from './support/project.js';
import { shows, startStage } from './support/stage.js';
import { withVite } from './support/vite.js';

const project = new Project('tests/install/projects/worker');
await project.install('vite@8');
const stage = await startStage();
project.point('worker.js', stage.server.url);

for (const [way, serve] of Object.entries(withVite)) {
  test(`a worker from Vite's ${way} runs a turn`, async (t) => {
    await serve(t, stage, project);
    await shows(await stage.open(t), 'output', ['You said: Hi']);
  });
}
