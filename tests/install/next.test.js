import { test } from 'node:test';
import { Project } from './support/project.js';
import { shows, startStage } from './support/stage.js';

const NEXT = 'next/dist/bin/next';

const project = new Project('tests/install/projects/next');
await project.install('next@16', 'react@19', 'react-dom@19');
const stage = await startStage();
project.point('app/agent.js', stage.server.url);

for (const bundler of ['turbopack', 'webpack']) {
  test(`with ${bundler}, a client component continues a server component's turn`, async (t) => {
    await project.tool(NEXT, 'build', `--${bundler}`);
    const next = await project.serve(NEXT, 'start', ...stage.listenArgs('--hostname'));
    t.after(() => next.stop());
    const page = await stage.open(t, `${next.url}/?name=Bob`);
    await shows(page, 'h1', ['You said: My name is Bob.']);
    await shows(page, 'output', ['Your name is Bob.']);
  });
}
