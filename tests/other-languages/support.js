import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const folder = import.meta.dirname;

/** A path in the user's cache folder, where xtask keeps its tools too. */
export const cached = (name) => join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'forkline', name);

/** Runs a program to its end. If it fails, the error holds what it wrote to stderr. */
export const run = promisify(execFile);

/** A Python that has the packages in `NAME.requirements.txt`. */
export async function pythonWith(name) {
  const environment = cached(`${name}-python`);
  const python = join(environment, 'bin', 'python');
  await run('python3', ['-m', 'venv', environment]);
  await run(python, ['-m', 'pip', 'install', '--quiet', '-r', join(folder, `${name}.requirements.txt`)]);
  return python;
}
