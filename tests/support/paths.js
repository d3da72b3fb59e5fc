import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The root of the repository. */
export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The built npm package. */
export const npmPackage = join(root, 'target', 'npm', 'remote-agent');

/** The path of one of the workspace's built programs. */
export function binary(name) {
  const folder = process.env.FORKLINE_BIN_DIR ?? join(root, 'target', 'debug');
  return join(folder, process.platform === 'win32' ? `${name}.exe` : name);
}
