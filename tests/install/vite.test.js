import { test } from 'node:test';
import { hold } from '../support/index.js';
import { Project } from './support/project.js';
import { startStage } from './support/stage.js';
import { visitExample } from './support/story.js';
import { withVite } from './support/vite.js';

const stage = await startStage(hold);

for (const [example, main] of Object.entries({ plain: 'main.js', react: 'main.jsx' })) {
  for (const [way, serve] of Object.entries(withVite)) {
    test(`the ${example} example runs from Vite's ${way}`, async (t) => {
      const project = new Project(`examples/${example}`);
      project.point(main, stage.server.url);
      await project.install();
      await serve(t, stage, project);
      await visitExample(t, stage);
    });
  }
}
