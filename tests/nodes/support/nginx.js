import { execSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { snippets } from '../../support/index.js';
import { freePort, located, startDaemon } from './process.js';

/** The configuration in the docs, with loopback addresses in place of its own. */
function recommended(port, nodes) {
  const ports = nodes.map((node) => node.port);
  return snippets('docs/deploying.md', 'nginx')[0]
    .replaceAll(/^( *server) \S+:\d+/gm, (_, start) => `${start} 127.0.0.1:${ports.shift()}`)
    .replace(/listen .*;/, `listen 127.0.0.1:${port};`);
}

/**
 * Starts nginx before two nodes. Resolves to `{ url, served(port), stop() }`, where `served` counts
 * the requests that a node has answered.
 */
export async function startNginx(nodes) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'forkline-nginx-')), await freePort()];
  // Started by root, its workers run as another user.
  chmodSync(folder, 0o755);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const config = `
    daemon off; user nobody ${execSync('id -gn nobody')};
    pid nginx.pid; error_log stderr notice;
    events {}
    http {
      log_format nodes $upstream_addr; access_log access.log nodes;
      ${temporary.map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      ${recommended(port, nodes)}
    }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const args = ['-e', 'stderr', '-p', folder, '-c', join(folder, 'nginx.conf')];
  const daemon = { ready: /start worker process /, signal: 'SIGTERM' };
  const end = await startDaemon(located('FORKLINE_NGINX'), args, daemon);
  return {
    url: `http://127.0.0.1:${port}`,
    served(nodePort) {
      const lines = readFileSync(join(folder, 'access.log'), 'utf8').split('\n');
      return lines.filter((line) => line.endsWith(`:${nodePort}`)).length;
    },
    async stop() {
      await end();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
