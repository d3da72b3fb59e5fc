import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { remoteAgent } from '../../npm/support.js';
import { binary, startForkline } from '../../support/index.js';

export { eventually } from '../../cli/support.js';
export { byPrompt, callFor, streamed, texts } from '../../npm/support.js';
export * from './nginx.js';
export * from './postgres.js';

/** A client, with nothing cached, of a node or of nginx. */
export const clientOf = ({ url }) => remoteAgent({ url: `${url}/api/assistant` });

/** Starts a node on the database `store`, until the test ends. */
export async function startNode(t, store, model, port) {
  const node = await startForkline({ store, env: model.env, port });
  t.after(() => node.stop('SIGKILL'));
  return node;
}

/** Resolves to what `forkline check` prints, or rejects with it if that finds a problem. */
export async function check(store, env) {
  const args = ['check', '--store', store];
  const options = { env: { ...process.env, ...env } };
  return (await promisify(execFile)(binary('forkline'), args, options)).stdout;
}
