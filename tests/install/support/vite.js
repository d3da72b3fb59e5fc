import { join } from 'node:path';

const VITE = 'vite/bin/vite.js';

/** Each way to have Vite serve a project as the stage's site, until the test ends. */
export const withVite = {
  async 'dev server'(t, stage, project) {
    const vite = await project.serve(VITE, '--strictPort', ...stage.listenArgs('--host'));
    t.after(() => vite.stop());
  },
  async build(t, stage, project) {
    await project.tool(VITE, 'build');
    await stage.host(t, join(project.folder, 'dist'));
  },
};
