import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { hold } from '../support/index.js';
import { Project } from './support/project.js';
import { startStage } from './support/stage.js';
import { visitExample } from './support/story.js';

const project = new Project('examples/plain');
await project.install('webpack@5', 'webpack-cli@7');
const stage = await startStage(hold);
project.point('main.js', stage.server.url);

for (const mode of ['development', 'production']) {
  test(`the plain example runs from webpack's ${mode} build`, async (t) => {
    await project.tool('webpack/bin/webpack.js', './main.js', '--mode', mode);
    // The import map leads nowhere from this folder, so only the bundle can supply the package.
    const dist = join(project.folder, 'dist');
    copyFileSync(join(project.folder, 'index.html'), join(dist, 'index.html'));
    await stage.host(t, dist);
    await visitExample(t, stage);
  });
}
